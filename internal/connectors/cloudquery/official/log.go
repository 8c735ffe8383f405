package official

import (
	"bytes"
	"regexp"
	"sync"
)

// errorLine matches a line of the CLI's log at level error, and the table that
// it names, if any.
var errorLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\S+ ERR (?:.* table=(\w+))?`)
})

// errorLines counts the errors in the CLI's log.
// Some versions, v6.4.1 among them, take the summary's count of a source's
// errors before the sync starts, so that it says 0 whatever happens.
type errorLines struct {
	byTable map[string]int64
	// pending is the line that has yet to end.
	pending []byte
}

func (e *errorLines) Write(text []byte) (int, error) {
	e.pending = append(e.pending, text...)
	end := bytes.LastIndexByte(e.pending, '\n') + 1
	for _, match := range errorLine().FindAllSubmatch(e.pending[:end], -1) {
		e.byTable[string(match[1])]++
	}
	e.pending = e.pending[end:]
	return len(text), nil
}
