package service

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/store"
)

// SetXCom writes an XCom. The one called return_value is the task's result.
func (s *Server) SetXCom(ctx context.Context, i *store.FoundInstance, key string, value any) error {
	if size := len(dag.AppendJSON(nil, value)); size > model.MaxResultBytes {
		return model.Invalidf("the value has %d bytes, and may have %d at most", size, model.MaxResultBytes)
	}
	d, err := s.scheduler.Definition(ctx, &i.Run.Run)
	if err != nil {
		return err
	}
	s.scheduler.Executor.Connections.Mask(key, value)
	xcom := store.XCom{Value: value}
	switch value := value.(type) {
	case []any:
		xcom.Length = new(len(value))
	case *dag.Object:
		xcom.Length = new(value.Len())
	}
	return s.changeXCom(ctx, i, key, value, func(tx *store.Tx) error {
		if key == store.ResultKey && !d.PastesValues { // Only Python DAGs keep a result as an XCom too.
			return nil
		}
		return tx.PutXCom(i.Run.Key, &i.Instance, key, xcom)
	})
}

// DeleteXCom removes an XCom, or a task's result.
func (s *Server) DeleteXCom(ctx context.Context, i *store.FoundInstance, key string) error {
	return s.changeXCom(ctx, i, key, nil, func(tx *store.Tx) error { return tx.RemoveXCom(i.Run.Key, &i.Instance, key) })
}

func (s *Server) changeXCom(ctx context.Context, i *store.FoundInstance, key string, value any, change func(*store.Tx) error) error {
	if key != store.ResultKey {
		return s.store.Update(ctx, change)
	}
	old, err := s.store.ResultOf(ctx, i)
	if err != nil {
		return err
	} else if _, isTable := old.(dag.Table); isTable {
		return model.Errorf(model.ErrConflict, "the result of %s is a table, which only the task can replace; clear the task", i.Name())
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		if err := tx.ReplaceResult(i.Run.Key, &i.Instance, value); err != nil {
			return err
		}
		return change(tx)
	})
}
