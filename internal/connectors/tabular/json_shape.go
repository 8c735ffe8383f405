package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	maxColumns = 10_000
	// maxFields is the count beyond which an object's keys are taken for data, such as ids.
	maxFields = 1000
)

// A kind is a set of the kinds of JSON value.
type kind uint

const (
	integers kind = 1 << iota
	// wideIntegers fit an int64, but not a float64.
	wideIntegers
	hugeIntegers
	fractions
	// longFractions have more digits than a float64, to which DuckDB's parser rounds.
	longFractions
	flags
	texts
	dateStrings
	timestampStrings
	zonedTimestampStrings
	objects
	lists

	numberKinds = integers | wideIntegers | hugeIntegers | fractions | longFractions
	stringKinds = texts | dateStrings | timestampStrings | zonedTimestampStrings
)

// A shape is what one place in the records holds, over all of them.
type shape struct {
	// token is the key as it is written, and name what that means.
	token, name string
	kinds       kind
	// count is how many values were found here, null included.
	count   int
	samples []string
	items   *shape
	fields  []*shape
	byName  map[string]*shape
}

// observe takes in the value that starts with token.
func (s *shape) observe(l *lexer, token []byte) {
	s.count++
	switch token[0] {
	case '{':
		s.kinds |= objects
		for i := 0; l.enter(i, '}'); i++ {
			s.field(l, i).observe(l, l.value())
		}
	case '[':
		if s.kinds |= lists; s.items == nil {
			s.items = new(shape)
		}
		for i := 0; l.enter(i, ']'); i++ {
			s.items.observe(l, l.token)
		}
	case '"':
		if len(s.samples) < headRecords {
			s.samples = append(s.samples, fmt.Sprintf("%.80s", l.text()))
		}
		if s.kinds&texts == 0 {
			s.kinds |= stringKind(string(token[1 : len(token)-1]))
		}
	case 't', 'f':
		s.kinds |= flags
	case 'n':
	default:
		number := numberKind(token)
		s.kinds |= number
		l.sawLong = l.sawLong || number == longFractions
	}
}

// field returns the shape under the lexer's key, which is likely to be at place.
func (s *shape) field(l *lexer, place int) *shape {
	if place < len(s.fields) && s.fields[place].token == string(l.token) {
		return s.fields[place]
	}
	name := l.text()
	if s.byName == nil {
		s.byName = map[string]*shape{}
	}
	field := s.byName[name]
	if field == nil {
		if field = (&shape{token: string(l.token), name: name}); len(s.fields) <= maxColumns {
			s.fields, s.byName[name] = append(s.fields, field), field
		}
	}
	return field
}

func numberKind(token []byte) kind {
	const safeDigits = 15
	whole := true
	for _, char := range token {
		whole = whole && (char-'0' <= 9 || char == '-')
	}
	switch {
	case whole && len(token) <= safeDigits:
		return integers
	case whole:
		if value, err := strconv.ParseInt(string(token), 10, 64); err != nil {
			return hugeIntegers
		} else if value > 1<<53 || value < -1<<53 {
			return wideIntegers
		}
		return integers
	case len(token) <= safeDigits+1 || bytes.IndexByte(token, 'e') >= 0 || bytes.IndexByte(token, 'E') >= 0:
		return fractions
	}
	value, err := strconv.ParseFloat(string(token), 64)
	shortest := strconv.AppendFloat(make([]byte, 0, 32), value, 'f', -1, 64)
	if rest, same := bytes.CutPrefix(token, shortest); err == nil && (!same || len(bytes.Trim(rest, ".0")) > 0) {
		return longFractions
	}
	return fractions
}

func stringKind(text string) kind {
	layout, found := time.RFC3339, zonedTimestampStrings
	switch {
	case len(text) <= len(time.DateOnly):
		layout, found = time.DateOnly, dateStrings
	case text[10] == ' ':
		layout, found = time.DateTime, timestampStrings
	case !strings.ContainsAny(text[10:], "Z+-"):
		layout, found = "2006-01-02T15:04:05", timestampStrings
	}
	if parsed, err := time.Parse(layout, text); err != nil || parsed.Nanosecond()%1000 != 0 || strings.Contains(text, ",") {
		return texts
	}
	return found
}

func (s *shape) only(allowed kind) bool { return s.kinds != 0 && s.kinds&^allowed == 0 }

// typ returns the DuckDB type that holds all the values exactly.
func (s *shape) typ() string {
	switch {
	case s.isStruct():
		return "STRUCT(" + joinEach(s.fields, func(f *shape) string { return ident(f.name) + " " + f.typ() }) + ")"
	case s.only(lists):
		return s.items.typ() + "[]"
	case s.kinds&(objects|lists) != 0:
		return "JSON"
	case s.only(integers | wideIntegers):
		return "BIGINT"
	case s.only(integers | fractions):
		return "DOUBLE"
	case s.only(flags):
		return "BOOLEAN"
	case s.only(dateStrings):
		return "DATE"
	case s.only(dateStrings | timestampStrings):
		return "TIMESTAMP"
	case s.only(zonedTimestampStrings):
		return "TIMESTAMPTZ"
	}
	return "VARCHAR"
}

func (s *shape) isStruct() bool {
	return s.only(objects) && len(s.fields) > 0 && len(s.fields) <= maxFields && s.checkKeys() == nil
}

// checkKeys refuses keys that cannot name columns.
func (s *shape) checkKeys() error {
	if len(s.fields) > maxColumns {
		return fmt.Errorf("the records have more than the limit of %d different keys", maxColumns)
	}
	seen := map[string]string{}
	for _, f := range s.fields {
		key := strings.ToLower(f.name)
		if key == "" {
			return errors.New("a key is empty, which a column name cannot be; rename it")
		}
		if seen[key] != "" {
			return fmt.Errorf("the keys %q and %q differ only in case, which column names cannot; rename one", seen[key], f.name)
		}
		seen[key] = f.name
	}
	return nil
}
