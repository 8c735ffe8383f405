package model

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// A Problem is an error with a place in a user's file.
type Problem struct {
	At      dag.Position
	Message string
	// Excerpt is the line that At points into.
	Excerpt string
	// Checks lists the data checks that failed, if any did, as JSON.
	Checks string `json:",omitempty"`
	// IsCertain says that a check's placeholders cannot be the cause.
	IsCertain bool `json:"-"`
}

// Problemf makes a Problem, as yet with no excerpt.
func Problemf(at dag.Position, format string, args ...any) *Problem {
	return &Problem{At: at, Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string {
	return strings.TrimSuffix(p.Summary()+"\n"+p.Pointer(), "\n")
}

// Summary is the place and the message, without the excerpt.
func (p *Problem) Summary() string {
	if p.At.File == "" {
		return p.Message
	}
	return p.At.String() + ": " + p.Message
}

// Pointer draws the excerpt, with a caret under the problem's column.
func (p *Problem) Pointer() string {
	if p.Excerpt == "" {
		return ""
	}
	const width = 160
	line := []rune(strings.ReplaceAll(p.Excerpt, "\t", " "))
	column := min(max(p.At.Column-1, 0), len(line))
	from := max(min(column-width/2, len(line)-width), 0)
	shown := string(line[from:min(from+width, len(line))])
	number := fmt.Sprintf("%5d", p.At.Line)
	return fmt.Sprintf("%s | %s\n%*s | %*s", number, shown, len(number), "", column-from+1, "^")
}

// Problems are all that is wrong with some input, reported at once.
type Problems []*Problem

func (ps Problems) Error() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.Error()
	}
	return strings.Join(texts, "\n")
}
