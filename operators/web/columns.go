package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// A projection cuts records down to the columns that the user named, so that
// no other field can fail the load.
type projection struct {
	columns []column
	// omits leaves out a field that a record lacks, which a merge then leaves alone.
	omits bool
	// separator, if set, joins the steps of a path as a dot does.
	separator string
	// offered are the fields of the first record.
	offered []string
	fields  map[string]json.RawMessage
	line    []byte
}

type column struct {
	name             string
	isNumber, isTime bool
	seen             bool
}

var (
	numberType = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)?INT(EGER|\d*)$|DOUBLE|FLOAT|REAL|DEC|NUMERIC)`)
	})
	compactTime = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)`) })
)

func newProjection(columns *dag.Object, omits bool) *projection {
	p := &projection{omits: omits, fields: map[string]json.RawMessage{}}
	for name, declared := range columns.All() {
		typ := strings.ToUpper(fmt.Sprint(declared))
		p.columns = append(p.columns, column{
			name: name, isNumber: numberType().MatchString(typ),
			isTime: strings.HasPrefix(typ, "TIMESTAMP") || strings.HasPrefix(typ, "DATE"),
		})
	}
	return p
}

// apply returns an object with only the columns. It is valid until the next call.
func (p *projection) apply(record json.RawMessage) (json.RawMessage, error) {
	clear(p.fields)
	if err := json.Unmarshal(record, &p.fields); err != nil {
		return nil, err
	}
	if p.offered == nil {
		p.offered = slices.AppendSeq([]string{}, maps.Keys(p.fields))
		slices.Sort(p.offered)
	}
	p.line = append(p.line[:0], '{')
	for i := range p.columns {
		c := &p.columns[i]
		value, found := p.lookUp(p.fields, c.name)
		c.seen = c.seen || found
		switch {
		case !found && p.omits:
			continue
		case !found, c.isNumber && bytes.EqualFold(value, []byte(`"NaN"`)):
			value = json.RawMessage("null")
		case c.isTime && len(value) > 9 && value[9] == 'T':
			value = compactTime().ReplaceAll(value, []byte(`"$1-$2-${3}T$4:$5:$6`))
		}
		p.line = appendMember(p.line, c.name, value)
	}
	p.line = append(p.line, '}')
	return p.line, nil
}

// lookUp finds a field by its name, or else by a dotted path into objects.
func (p *projection) lookUp(fields map[string]json.RawMessage, path string) (json.RawMessage, bool) {
	if value, found := fields[path]; found {
		return value, true
	}
	for at := range path {
		rest, isStep := strings.CutPrefix(path[at:], ".")
		if !isStep && p.separator != "" {
			rest, isStep = strings.CutPrefix(path[at:], p.separator)
		}
		var inner map[string]json.RawMessage
		if !isStep || json.Unmarshal(fields[path[:at]], &inner) != nil {
			continue
		}
		if inner == nil {
			return fields[path[:at]], true // What lies inside null is null.
		}
		if value, found := p.lookUp(inner, rest); found {
			return value, true
		}
	}
	return nil, false
}

// checkSeen refuses a column that no record had, since all of it would be NULL.
func (p *projection) checkSeen() error {
	for _, c := range p.columns {
		if !c.seen && p.offered != nil {
			return fmt.Errorf("no record has the field %q, which columns names%s", c.name, suggest.Hint(c.name, p.offered))
		}
	}
	return nil
}
