package shell

import (
	"bytes"
	"errors"
	"unicode"

	"github.com/pintail-data/pintail/internal/model"
)

var (
	errLongLine = errors.New("the last line of output is the task's result, and is over the limit of 1 MiB; " +
		"send it to a file, or print a shorter line after it")
	errEndlessLine = errors.New("the task has no result: its output ends with more than 1 MiB that no newline closes")
)

// lastLine keeps the last line that is written to it, in bounded memory.
type lastLine struct {
	text []byte
	// cut says that there was more than white space past the limit.
	cut bool
	// ended says that the line's newline has been seen.
	ended   bool
	written bool
}

func (l *lastLine) Write(output []byte) (int, error) {
	if len(output) == 0 {
		return 0, nil
	}
	line, ended := bytes.CutSuffix(output, []byte("\n"))
	if l.ended || bytes.IndexByte(line, '\n') >= 0 {
		line = line[bytes.LastIndexByte(line, '\n')+1:]
		l.text, l.cut = l.text[:0], false
	}
	kept := min(len(line), model.MaxResultBytes-len(l.text))
	l.text = append(l.text, line[:kept]...)
	l.cut = l.cut || len(bytes.TrimSpace(line[kept:])) > 0
	l.ended, l.written = ended, true
	return len(output), nil
}

// result returns the line without trailing white space, as Airflow does.
func (l *lastLine) result() (any, error) {
	switch {
	case !l.written:
		return nil, nil
	case l.cut && l.ended:
		return nil, errLongLine
	case l.cut:
		return nil, errEndlessLine
	}
	return string(bytes.ToValidUTF8(bytes.TrimRightFunc(l.text, unicode.IsSpace), []byte("\uFFFD"))), nil
}
