package tasklog

import (
	"bytes"
	"unicode/utf8"
)

const (
	windowBytes = 64 << 10
	windowLines = 1000
	// A longer line is given in pieces.
	maxLineBytes = 8 << 10
)

// A Line is a line of a log, or a piece of a long one.
type Line struct {
	Offset int64  `json:"offset"`
	Text   string `json:"text"`
}

// A Window is a stretch of a log, from Start up to End.
type Window struct {
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Size  int64  `json:"size" doc:"The bytes in the whole log."`
	Lines []Line `json:"lines"`
}

// From gives the lines that follow an offset.
func (r Reader) From(start int64) (Window, error) {
	start = min(start, r.Size())
	text, err := r.readRange(start, start+windowBytes)
	w := r.split(start, text)
	count := min(len(w.Lines), windowLines)
	if count == len(w.Lines) && w.End < w.Size && count > 0 {
		count-- // The window's edge may have cut it.
	}
	if count < len(w.Lines) {
		w.End, w.Lines = w.Lines[count].Offset, w.Lines[:count]
	}
	return w, err
}

// Before gives the lines that lead up to an offset.
func (r Reader) Before(end int64) (Window, error) {
	end = min(end, r.Size())
	start := max(end-windowBytes, 0)
	text, err := r.readRange(start, end)
	w := r.split(start, text)
	dropped := max(len(w.Lines)-windowLines, 0)
	if start > 0 && len(w.Lines) > 0 {
		dropped = max(dropped, 1) // The window's edge may have cut it.
	}
	if dropped > 0 {
		w.Start, w.Lines = w.Lines[dropped].Offset, w.Lines[dropped:]
	}
	return w, err
}

func (r Reader) split(start int64, text []byte) Window {
	w := Window{Start: start, End: start, Size: r.Size(), Lines: []Line{}}
	for len(text) > 0 {
		length := LineLength(text, maxLineBytes)
		if length == 0 {
			length = len(text)
		}
		w.Lines = append(w.Lines, Line{w.End, Text(text[:length])})
		w.End, text = w.End+int64(length), text[length:]
	}
	return w
}

// LineLength measures the first line of text, or as many whole characters of it
// as are below the limit. It is 0 if text ends before either does.
func LineLength(text []byte, limit int) int {
	length := bytes.IndexByte(text[:min(len(text), limit)], '\n') + 1
	if length == 0 && len(text) >= limit {
		return characterStart(text, limit-1)
	}
	return length
}

// characterStart gives the offset of the first byte of the character that text[at] is part of.
func characterStart(text []byte, at int) int {
	for least := max(at-utf8.UTFMax+1, 0); at > least && !utf8.RuneStart(text[at]); {
		at--
	}
	return at
}
