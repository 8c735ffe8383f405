package service

import (
	"context"
	"slices"

	"github.com/pintail-data/pintail/dag"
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

// Attempts lists every try at an instance, first to last. They are not masked.
func (s *Server) Attempts(ctx context.Context, run *model.Run, i *model.Instance) ([]*model.Instance, error) {
	attempts, err := s.store.EarlierAttempts(ctx, run.Key, i.TaskID, i.MapIndex)
	if i.TryNumber > 0 && i.State != dag.None { // A cleared task's last try is among the earlier ones.
		attempts = append(slices.DeleteFunc(attempts, func(a *model.Instance) bool { return a.TryNumber == i.TryNumber }), i)
	}
	return attempts, err
}
