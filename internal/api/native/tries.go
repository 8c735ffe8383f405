package native

import (
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// earlierTries are by the name of their task or item.
type earlierTries map[string][]store.Try

func groupTries(tries []store.Try) earlierTries {
	grouped := earlierTries{}
	for _, try := range tries {
		name := (&model.Instance{TaskID: try.TaskID, MapIndex: try.MapIndex}).Name()
		grouped[name] = append(grouped[name], try)
	}
	return grouped
}

// addTo adds earlier_tries to an instance's fields, if it has any.
func (e earlierTries) addTo(fields *dag.Object, instance *model.Instance) *dag.Object {
	var described []any
	for _, try := range e[instance.Name()] {
		if !try.Started.Equal(instance.Started) {
			described = append(described, new(dag.Object).Set("state", string(try.State)).Set("try_number", int64(try.Number)).
				Set("start_date", timeOrNull(try.Started)).Set("end_date", timeOrNull(try.Ended)))
		}
	}
	if described != nil {
		fields.Set("earlier_tries", described)
	}
	return fields
}
