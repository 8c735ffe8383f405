package parampolicy

import (
	"regexp"
	"sync"
)

// patterns are compiled when first used, to spare the program's start-up.
var patterns sync.Map

func compiled(pattern string) *regexp.Regexp {
	found, known := patterns.Load(pattern)
	if !known {
		found, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return found.(*regexp.Regexp)
}

func matches(pattern, text string) bool { return compiled(pattern).MatchString(text) }
