package workbook

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxTextBytes is far more than any cell holds.
const maxTextBytes = 4 << 20

// A scanner steps through the tags of XML. It serves for the large parts, on
// which encoding/xml takes several times as long.
type scanner struct {
	tokens *bufio.Scanner
	// skipTo, if set, is text before which everything is passed over.
	skipTo []byte

	// text is what stands before the tag, as written.
	text []byte
	// name has no namespace prefix.
	name, attributes []byte
	// A tag such as <c/> both opens and closes.
	opens, closes bool
	depth         int
	fault         error
}

func newScanner(text io.Reader) *scanner {
	s := &scanner{tokens: bufio.NewScanner(text)}
	s.tokens.Buffer(make([]byte, 64<<10), maxTextBytes)
	s.tokens.Split(s.split)
	return s
}

// split finds the next tag, with the text before it.
func (s *scanner) split(data []byte, _ bool) (int, []byte, error) {
	from := 0
	if s.skipTo != nil {
		if from = bytes.Index(data, s.skipTo); from < 0 {
			return max(len(data)-len(s.skipTo), 0), nil, nil
		}
		s.skipTo = nil
	}
	start := bytes.IndexByte(data[from:], '<')
	if start < 0 {
		return from, nil, nil
	}
	start += from
	size := tagSize(data[start:])
	if size == 0 {
		return from, nil, nil
	}
	s.text = data[from:start]
	return start + size, data[start : start+size], nil
}

// tagSize returns the length of the tag that data starts with, or 0 if it has no end there.
func tagSize(data []byte) int {
	if len(data) > 2 && data[1] == '!' && (data[2] == '-' || data[2] == '[') {
		end := "-->"
		if data[2] == '[' {
			end = "]]>"
		}
		if i := bytes.Index(data, []byte(end)); i >= 0 {
			return i + len(end)
		}
		return 0
	}
	var quote byte
	for i, char := range data {
		switch {
		case char == quote:
			quote = 0
		case quote != 0:
		case char == '"' || char == '\'':
			quote = char
		case char == '>':
			return i + 1
		}
	}
	return 0
}

// next moves to the next tag, and reports whether there is one.
func (s *scanner) next() bool {
	if s.fault != nil || !s.tokens.Scan() {
		return false
	}
	tag := s.tokens.Bytes()
	tag = tag[1 : len(tag)-1]
	s.name, s.attributes, s.opens, s.closes = nil, tag, false, false
	switch {
	case len(tag) == 0 || tag[0] == '!' || tag[0] == '?':
		return true
	case tag[0] == '/':
		tag, s.closes = tag[1:], true
		s.depth--
	case tag[len(tag)-1] == '/':
		tag, s.opens, s.closes = tag[:len(tag)-1], true, true
	default:
		s.opens = true
		s.depth++
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	s.name, s.attributes = tag[start:end], tag[end:]
	return true
}

// at reports whether the tag opens an element of that name.
func (s *scanner) at(name string) bool { return s.opens && string(s.name) == name }

// inside returns the depth of the content of the element that the tag opens.
func (s *scanner) inside() int {
	if s.closes {
		return s.depth + 1
	}
	return s.depth
}

// nextIn moves to the next tag, and reports whether the element with content at that depth goes on.
func (s *scanner) nextIn(depth int) bool { return s.depth >= depth && s.next() && s.depth >= depth }

// eachAttribute yields the tag's attributes as written.
func (s *scanner) eachAttribute(yield func(name, value []byte) bool) {
	for rest := s.attributes; ; {
		name, after, _ := bytes.Cut(rest, []byte("="))
		if after = bytes.TrimSpace(after); len(after) == 0 {
			return
		}
		var value []byte
		value, rest, _ = bytes.Cut(after[1:], after[:1])
		if !yield(bytes.TrimSpace(name), value) {
			return
		}
	}
}

func (s *scanner) attribute(wanted string) []byte {
	for name, value := range s.eachAttribute {
		if string(name) == wanted {
			return value
		}
	}
	return nil
}

// appendContent reads to the end of the element that the tag opens, and adds its text to to.
func (s *scanner) appendContent(to []byte) []byte {
	for depth := s.inside(); s.depth >= depth && s.next(); {
		to = appendDecoded(to, s.text)
		if literal, found := bytes.CutPrefix(s.attributes, []byte("![CDATA[")); found {
			to = append(to, bytes.TrimSuffix(literal, []byte("]]"))...)
		}
		if len(to) > maxTextBytes {
			s.fault = bufio.ErrTooLong
		}
	}
	return to
}

// appendRuns is appendContent for text that may be in several runs of
// formatting, and may have a phonetic guide, which is no part of it.
func (s *scanner) appendRuns(to []byte) []byte {
	for depth := s.inside(); s.nextIn(depth); {
		if s.at("rPh") {
			s.appendContent(nil)
		} else if s.at("t") {
			to = s.appendContent(to)
		}
	}
	return to
}

// appendDecoded adds text with its entities and line ends read as XML says.
func appendDecoded(to, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\r':
			if !bytes.HasPrefix(text[i+1:], []byte("\n")) {
				to = append(to, '\n')
			}
			continue
		case '&':
			name, _, _ := bytes.Cut(text[i+1:min(i+12, len(text))], []byte(";"))
			if char, known := entity(string(name)); known {
				to, i = utf8.AppendRune(to, char), i+len(name)+1
				continue
			}
		}
		to = append(to, text[i])
	}
	return to
}

func entity(name string) (char rune, known bool) {
	switch name {
	case "amp":
		return '&', true
	case "lt":
		return '<', true
	case "gt":
		return '>', true
	case "quot":
		return '"', true
	case "apos":
		return '\'', true
	}
	digits, known := strings.CutPrefix(name, "#")
	base := 10
	if hex, found := strings.CutPrefix(digits, "x"); found {
		digits, base = hex, 16
	}
	code, err := strconv.ParseInt(digits, base, 32)
	return rune(code), known && err == nil
}

// err says why next found no tag, unless the XML came to a proper end.
func (s *scanner) err() error {
	switch err := errors.Join(s.fault, s.tokens.Err()); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("the workbook has a text longer than the limit of %d MiB", maxTextBytes>>20)
	case err != nil:
		return fmt.Errorf("the workbook is damaged: %w", err)
	case s.depth > 0:
		return errors.New("the workbook is damaged: its XML is cut short")
	}
	return nil
}
