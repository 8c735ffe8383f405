package build

import (
	"strings"
	"testing"
)

func TestASeedsTypesLoseNothing(t *testing.T) {
	for values, want := range map[string]string{
		"": "INTEGER", "1|-2|3.0": "INTEGER", "1|.5": "DOUBLE", "1e-3": "DOUBLE", "007": "VARCHAR", "3000000000": "BIGINT",
		"99999999999999999999": "HUGEINT", "0.1234567890123456789": "DECIMAL(38,19)", "TRUE|false": "BOOLEAN", "1|true": "VARCHAR",
		"2024-01-02": "DATE", "2024-01-02 03:04:05": "TIMESTAMP", "2024-01-02T03:04:05Z": "TIMESTAMP", "2024-01-02T03:04:05+02:00": "TIMESTAMPTZ",
	} {
		var g guess
		for value := range strings.SplitSeq(values, "|") {
			g.see(value)
		}
		if g.String() != want {
			t.Errorf("%s gave %s, want %s", values, &g, want)
		}
	}
}
