package extract

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryValueIsInExactlyOneRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		least, greatest, value := rapid.Int64().Draw(t, "least"), rapid.Int64().Draw(t, "greatest"), rapid.Int64().Draw(t, "value")
		conditions := ranges("id", least, greatest, rapid.Int64Range(0, 100).Draw(t, "pieces"), func(n int64) string { return strconv.FormatInt(n, 10) })
		met := 0
		for _, condition := range conditions {
			meets := true
			for bound := range strings.SplitSeq(condition, " AND ") {
				var operator string
				var limit int64
				if _, err := fmt.Sscanf(bound, "id %s %d", &operator, &limit); err != nil {
					t.Fatal(err)
				}
				meets = meets && (value < limit) == (operator == "<")
			}
			if meets {
				met++
			}
		}
		if conditions != nil && met != 1 {
			t.Fatalf("%d meets %d of %q", value, met, conditions)
		}
	})
}
