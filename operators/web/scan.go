package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

const (
	// largestValue is the most that is held of a response. It is also the most that DuckDB reads as one record.
	largestValue = 16 << 20
	deepestValue = 10_000
)

var errValueTooLarge = fmt.Errorf("a record or another value in the response is over the limit of %d MiB; "+
	"set records to the path of a list of smaller ones, or save the response as it is with to alone", largestValue>>20)

// A holding is what stands at the path of the records.
type holding int

const (
	nothing holding = iota
	aNull
	aList
	anObject
)

// A scanner walks a JSON response of any size, and holds one record at a time.
// Paths are compared whole, so a key may have dots of its own.
type scanner struct {
	// records is the path of the records, and empty for the top.
	records string
	// wanted are the paths of other values to keep, in fields.
	wanted []string
	emit   func(record json.RawMessage) error

	decoder *json.Decoder
	fields  map[string]any
	inner   []innerField
	taken   int
	found   bool
	holds   holding
	// complains says that the top has a member named error or errors, with something in it.
	complains bool
	// isWrapped says that the top was an object, taken as one record.
	isWrapped bool
	// passed are some of the paths that led nowhere, to offer in an error.
	passed []string
	// filled are some of the paths of plain values that are not blank.
	filled []string
}

// A boundedBody fails before its decoder has to hold more than largestValue.
type boundedBody struct {
	io.Reader
	decoder *json.Decoder
	read    int64
}

func (b *boundedBody) Read(buffer []byte) (int, error) {
	room := largestValue + 1 - (b.read - b.decoder.InputOffset())
	if room <= 0 {
		return 0, errValueTooLarge
	}
	n, err := b.Reader.Read(buffer[:min(int64(len(buffer)), room)])
	b.read += int64(n)
	return n, err
}

// scan reads one document, or one on each line.
func (s *scanner) scan(body io.Reader) error {
	bounded := &boundedBody{Reader: body}
	s.decoder, s.fields, s.inner = json.NewDecoder(bounded), map[string]any{}, innerFields(s.records, s.wanted)
	bounded.decoder = s.decoder
	s.decoder.UseNumber()
	for {
		token, err := s.decoder.Token()
		if errors.Is(err, io.EOF) {
			return s.readInner()
		}
		if s.found = false; err == nil {
			err = s.walk("", token)
		}
		_, isMalformed := errors.AsType[*json.SyntaxError](err)
		switch {
		case isMalformed:
			return fmt.Errorf("the response is not JSON: %w", err)
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("the response's JSON ends too soon: %w", err)
		case err != nil:
			return err
		case !s.found:
			return fmt.Errorf("the response has no %q, which records names%s", s.records, suggest.Hint(s.records, s.passed))
		}
	}
}

// walk reads the value at path, whose first token has been taken.
func (s *scanner) walk(path string, first json.Token) error {
	if path == s.records {
		s.found = true
		return s.takeRecords(first)
	}
	opening, isNested := first.(json.Delim)
	if !isNested {
		return nil
	}
	return s.members(opening, func(name string) error {
		return s.visit(strings.TrimPrefix(path+"."+name, "."))
	})
}

func (s *scanner) visit(path string) error {
	if path != "" && slices.Contains(s.wanted, path) {
		var raw json.RawMessage
		err := s.decoder.Decode(&raw)
		if err == nil {
			s.fields[path], err = dag.ParseJSON(raw)
		}
		return err
	}
	first, err := s.decoder.Token()
	if err != nil {
		return err
	}
	leadsTo := func(goal string) bool { return strings.HasPrefix(goal+".", path+".") }
	if path != "" && (leadsTo(s.records) || slices.ContainsFunc(s.wanted, leadsTo)) {
		return s.walk(path, first)
	}
	if path == "error" || path == "errors" {
		_, isNested := first.(json.Delim)
		s.complains = s.complains || isNested && s.decoder.More() || !isNested && !isBlank(first) &&
			!slices.Contains([]string{"0", "ok", "none", "success"}, strings.ToLower(fmt.Sprint(first)))
	}
	const longestOffered = 200
	if len(path) > longestOffered {
		return s.skip(first)
	}
	if len(s.passed) < 100 {
		s.passed = append(s.passed, path)
		if path != "" && first == json.Delim('{') {
			return s.walk(path, first)
		}
	}
	if _, isNested := first.(json.Delim); !isNested && !isBlank(first) && len(s.filled) < 100 {
		s.filled = append(s.filled, path)
	}
	return s.skip(first)
}

// members calls each to read every value of a list or an object.
func (s *scanner) members(opening json.Delim, each func(name string) error) error {
	for index := 0; s.decoder.More(); index++ {
		name := strconv.Itoa(index)
		if opening == '{' {
			key, err := s.decoder.Token()
			if err != nil {
				return err
			}
			name, _ = key.(string)
		}
		if err := each(name); err != nil {
			return err
		}
	}
	_, err := s.decoder.Token()
	return err
}

func (s *scanner) skip(token json.Token) (err error) {
	for depth := 0; err == nil; token, err = s.decoder.Token() {
		switch token {
		case json.Delim('['), json.Delim('{'):
			if depth++; depth > deepestValue {
				return fmt.Errorf("the response is nested deeper than the limit of %d", deepestValue)
			}
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return err
}

// takeRecords emits the items of a list, or an object as one record.
func (s *scanner) takeRecords(first json.Token) error {
	var raw json.RawMessage
	switch first {
	case nil:
		s.holds = aNull
		return nil
	case json.Delim('['):
		s.holds = aList
		return s.members('[', func(string) error {
			if err := s.decoder.Decode(&raw); err != nil {
				return err
			}
			return s.take(raw)
		})
	case json.Delim('{'):
		s.holds, s.isWrapped = anObject, s.records == ""
		return s.takeObject()
	}
	return errors.New("the records are one plain value, not a list or an object; set records to the path of a list")
}

func (s *scanner) take(record json.RawMessage) error {
	for i := range s.inner {
		s.inner[i].offer(s.taken, record)
	}
	s.taken++
	return s.emit(record)
}

// takeObject emits, as one record, the object whose brace has been taken.
func (s *scanner) takeObject() error {
	var raw json.RawMessage
	record := []byte("{")
	err := s.members('{', func(name string) error {
		err := s.decoder.Decode(&raw)
		if record = appendMember(record, name, raw); len(record) >= largestValue {
			return errValueTooLarge
		}
		return err
	})
	if err != nil {
		return err
	}
	record = append(record, '}')
	for _, f := range s.inner {
		if value, found, _ := valueAt(record, f.steps); found { // It has been decoded once already.
			s.fields[f.path] = value
		}
	}
	return s.take(record)
}

// appendMember adds to an object that is still open.
func appendMember(object []byte, name string, value []byte) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	return append(append(dag.AppendJSON(object, name), ':'), value...)
}
