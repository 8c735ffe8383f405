package service

import (
	"context"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/app/workspace"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/scheduler"
	"github.com/pintail-data/pintail/internal/store"
)

// A Server is the service of a running server, with what only the HTTP API offers.
type Server struct {
	*Local
	scheduler *scheduler.Scheduler
	store     *store.Store
	lineage   lineageCache
	tables    tableCache
}

// NewServer serves the project that a scheduler has loaded.
func NewServer(w *workspace.Workspace, s *scheduler.Scheduler) *Server {
	return &Server{Local: &Local{workspace: w, masker: w.Masker, loaded: s}, scheduler: s, store: s.Store}
}

// Records is the part of the store that handlers may search themselves. It changes nothing, and masks nothing.
type Records interface {
	SearchRuns(context.Context, store.Search) ([]*store.FoundRun, int, error)
	SearchInstances(context.Context, store.Search) ([]*store.FoundInstance, int, error)
	SearchXComs(context.Context, store.Search) ([]*store.FoundXCom, int, error)
	XComs(context.Context, store.XComQuery) ([]store.XCom, error)
	ResultOf(context.Context, *store.FoundInstance) (any, error)
	LatestRuns(ctx context.Context, dagID string, limit int) ([]*model.Run, error)
	RefuseSuperseded(context.Context, *model.Run) error
	OpenRunsByState(context.Context) (map[string]int, error)
	OpenGroups(context.Context) (map[store.ConcurrencyGroup]int, error)
	VersionOf(context.Context, *model.DAG) (store.Version, error)
	Backfill(ctx context.Context, id int64) (*store.Backfill, error)
	Assets(context.Context) ([]store.Asset, error)
	AssetURI(ctx context.Context, id int64) (string, error)
	AssetEvents(context.Context, store.EventFilter) ([]*store.AssetEvent, int, error)
	SecretRevisions(context.Context, connection.Kind) (map[string]string, error)
	VariableDescriptions(context.Context) (map[string]string, error)
	PoolDescriptions(context.Context) (map[string]string, error)
	UnpooledTasks(context.Context) (int, error)
}

// Records gives the store, for reading.
func (s *Server) Records() Records { return s.store }

// Health reports whether the store takes changes, and whether runs are being made.
func (s *Server) Health(ctx context.Context) (storeIsWell, isScheduling bool) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // The store would wait out an outage.
	defer cancel()
	_, err := s.store.PausedDAGs(ctx)
	hasRoom := s.store.HomeHasRoom() // No run can go on without room for its logs.
	storeIsWell = err == nil && !s.store.RefusesChanges() && (hasRoom || s.store.IsClustered())
	return storeIsWell, storeIsWell && hasRoom && s.scheduler.IsScheduling(ctx)
}

// SetNote gives a note to some instances of a run or, with none, to the run itself.
func (s *Server) SetNote(ctx context.Context, run *model.Run, note string, instances ...*model.Instance) error {
	if len(instances) == 0 {
		instances = []*model.Instance{{MapIndex: model.NotMapped}}
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		for _, instance := range instances {
			if err := tx.SetNote(run.Key, instance.TaskID, instance.MapIndex, note); err != nil {
				return err
			}
		}
		return nil
	})
}

// DescribeVariable sets the description of a stored variable.
func (s *Server) DescribeVariable(ctx context.Context, key, description string) error {
	return s.store.DescribeVariable(ctx, key, description)
}

// DescribePool sets the description of a stored pool.
func (s *Server) DescribePool(ctx context.Context, name, description string) error {
	return s.store.DescribePool(ctx, name, description)
}
