package service

import (
	"github.com/pintail-data/pintail/internal/api/wire"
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

// of lists the tries before an instance's latest.
func (e earlierTries) of(instance *model.Instance) (tries []wire.Try) {
	for _, try := range e[instance.Name()] {
		if !try.Started.Equal(instance.Started) {
			tries = append(tries, wire.NewTry(try.State, try.Number, try.Started, try.Ended))
		}
	}
	return tries
}
