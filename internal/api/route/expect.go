package route

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
)

// A Precondition is the part of a PATCH's body that keeps it from replacing a
// change that its sender has not seen.
type Precondition struct {
	Expected map[string]any `json:"expected,omitempty" doc:"Fields as a GET gave them. If one has changed since, the answer is 409 and nothing is saved."`
}

// Check compares what is expected with current, the record as a GET would give it.
// The caller keeps other changes out until it has made its own.
func (p Precondition) Check(current any) error {
	var fields map[string]any
	text, err := json.Marshal(current)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Expected)) {
		if value, known := fields[name]; !known {
			return Unprocessable("body.expected."+name, "there is no such field")
		} else if !reflect.DeepEqual(value, p.Expected[name]) {
			return Errorf(http.StatusConflict, "%s has changed since it was read, so nothing was saved; read it again", name)
		}
	}
	return nil
}
