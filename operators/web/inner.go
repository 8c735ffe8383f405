package web

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// An innerField is a wanted value that lies inside the records, such as data.-1.id.
type innerField struct {
	path string
	// steps lead to it from the records.
	steps []string
	// record is the one that the first step names, once it has come.
	record []byte
}

func innerFields(records string, wanted []string) (inner []innerField) {
	for _, path := range wanted {
		if rest, isInside := strings.CutPrefix("."+path, strings.TrimSuffix("."+records, ".")+"."); isInside && path != "" {
			inner = append(inner, innerField{path: path, steps: strings.Split(rest, ".")})
		}
	}
	return inner
}

// checkIndexes refuses a count from the end that the scanner could not follow.
func checkIndexes(records, path string) error {
	steps := strings.Split(path, ".")
	if inner := innerFields(records, []string{path}); inner != nil {
		if steps = inner[0].steps; steps[0] == "-1" {
			return nil
		}
	}
	for _, step := range steps {
		if index, err := strconv.Atoi(step); err == nil && index < 0 {
			return fmt.Errorf("paginate: in %s, only the last record can be counted from the end, as in %s", path, strings.TrimPrefix(records+".-1.id", "."))
		}
	}
	return nil
}

// offer keeps a record if it is the one wanted, so far.
func (f *innerField) offer(index int, record json.RawMessage) {
	if f.steps[0] == "-1" || f.steps[0] == strconv.Itoa(index) {
		f.record = append(f.record[:0], record...)
	}
}

// valueAt follows steps through JSON. A key may have dots of its own.
func valueAt(document []byte, steps []string) (value any, found bool, err error) {
	if value, err = dag.ParseJSON(document); err != nil {
		return nil, false, err
	}
	for found = true; found && len(steps) > 0; steps = steps[1:] {
		switch inside := value.(type) {
		case *dag.Object:
			if value, found = inside.Get(strings.Join(steps, ".")); found {
				return value, true, nil
			}
			value, found = inside.Get(steps[0])
		case []any:
			index, err := strconv.Atoi(steps[0])
			if index < 0 {
				index += len(inside)
			}
			if found = err == nil && index >= 0 && index < len(inside); found {
				value = inside[index]
			}
		default:
			found = false
		}
	}
	return value, found, nil
}

// readInner adds to the fields those that lie in a list's records. To lack one is no sign of the last page.
func (s *scanner) readInner() error {
	for _, f := range s.inner {
		if f.record == nil {
			continue
		}
		value, found, err := valueAt(f.record, f.steps[1:])
		if err != nil {
			return err
		} else if !found || value == nil {
			return fmt.Errorf("the page has records, but no value at %q, which paginate names", f.path)
		}
		s.fields[f.path] = value
	}
	return nil
}
