package tabular

import (
	"fmt"
	"strings"
	"testing"
)

func TestAWideTableIsCheckedAsANarrowOneIs(t *testing.T) {
	var names, types, cells, values strings.Builder
	for i := range 200 {
		fmt.Fprintf(&names, ",c%d", i)
		fmt.Fprintf(&types, ", c%d BIGINT", i)
		fmt.Fprintf(&cells, ",%d", i)
		fmt.Fprintf(&values, "|%d", i)
	}
	wide := func(name, cell, typ, value string) readCase {
		return readCase{name: name, content: fmt.Sprintf("a%s\n%s%s\n", &names, cell, &cells), want: fmt.Sprintf("a %s%s / %s%s", typ, &types, value, &values)}
	}
	runCases(t, "wide.csv", []readCase{
		wide("plain", "7", "BIGINT", "7"),
		wide("a number that needs the whole check", "-.50", "DOUBLE", "-0.5"),
		wide("too long for its first type", "9223372036854775808", "HUGEINT", "9223372036854775808"),
	})
}
