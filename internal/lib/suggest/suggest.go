// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint returns text to append to an error about an unknown name: the nearest
// valid name if one is close, else the valid names if they are few, else nothing.
func Hint(name string, valid []string) string {
	const fewNames, longestName = 15, 250
	nearest, least := "", max(len(name)/3, 2)+1
	for _, candidate := range valid {
		if len(name) > longestName {
			break
		}
		a, b := strings.ToLower(name), strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(a, b)
		if len(a) > 2 && strings.Contains(b, a) {
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("; did you mean %q?", nearest)
	case len(valid) > 0 && len(valid) <= fewNames:
		return "; choose from " + strings.Join(valid, ", ")
	}
	return ""
}
