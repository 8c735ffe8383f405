// Command goplugin is a CloudQuery source built on the Go SDK. It is a module of
// its own, to keep the SDK out of Pintail's.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/cloudquery/plugin-sdk/v4/message"
	"github.com/cloudquery/plugin-sdk/v4/plugin"
	"github.com/cloudquery/plugin-sdk/v4/scheduler"
	"github.com/cloudquery/plugin-sdk/v4/schema"
	"github.com/cloudquery/plugin-sdk/v4/serve"
	"github.com/cloudquery/plugin-sdk/v4/state"
	"github.com/rs/zerolog"
)

type order struct {
	ID     int64
	Status string
}

// A shop has the orders that its spec lists, each with two lines.
type shop struct {
	Orders []order
	// Fail has the orders table fail before its first row.
	Fail bool

	logger  zerolog.Logger
	cursors state.Client
}

func (*shop) ID() string                  { return "shop" }
func (*shop) Close(context.Context) error { return nil }

func (s *shop) Tables(_ context.Context, options plugin.TableOptions) (schema.Tables, error) {
	id := schema.Column{Name: "id", Type: arrow.PrimitiveTypes.Int64, PrimaryKey: true, Resolver: schema.PathResolver("ID")}
	status := schema.Column{Name: "status", Type: arrow.BinaryTypes.String, Resolver: schema.PathResolver("Status")}
	lines := &schema.Table{Name: "lines", Columns: schema.ColumnList{id, status}, Resolver: listLines}
	orders := &schema.Table{Name: "orders", Columns: schema.ColumnList{id, status}, Resolver: s.listOrders, Relations: schema.Tables{lines}}
	events := &schema.Table{Name: "events", Columns: schema.ColumnList{id}, Resolver: s.nextEvent, IsIncremental: true}
	lines.Parent = orders
	schema.AddCqIDs(orders)
	schema.AddCqIDs(events)
	return schema.Tables{orders, events}.FilterDfs(options.Tables, options.SkipTables, options.SkipDependentTables)
}

func (s *shop) listOrders(_ context.Context, _ schema.ClientMeta, _ *schema.Resource, rows chan<- any) error {
	if s.Fail {
		return errors.New("denied")
	}
	rows <- s.Orders
	return nil
}

func listLines(_ context.Context, _ schema.ClientMeta, parent *schema.Resource, rows chan<- any) error {
	of := parent.Item.(order)
	rows <- []order{{of.ID*10 + 1, of.Status}, {of.ID*10 + 2, of.Status}}
	return nil
}

// nextEvent gives the one event after the cursor.
func (s *shop) nextEvent(ctx context.Context, _ schema.ClientMeta, _ *schema.Resource, rows chan<- any) error {
	cursor, err := s.cursors.GetKey(ctx, "events")
	if err != nil {
		return err
	}
	last, _ := strconv.ParseInt(cursor, 10, 64)
	rows <- order{ID: last + 1}
	return s.cursors.SetKey(ctx, "events", strconv.FormatInt(last+1, 10))
}

func (s *shop) Sync(ctx context.Context, options plugin.SyncOptions, out chan<- message.SyncMessage) error {
	tables, err := s.Tables(ctx, plugin.TableOptions{Tables: options.Tables, SkipTables: options.SkipTables, SkipDependentTables: options.SkipDependentTables})
	if err != nil {
		return err
	}
	if s.cursors, err = state.NewConnectedClient(ctx, options.BackendOptions); err != nil {
		return err
	}
	err = scheduler.NewScheduler(scheduler.WithLogger(s.logger)).Sync(ctx, s, tables, out, scheduler.WithSyncDeterministicCQID(options.DeterministicCQID))
	return errors.Join(err, s.cursors.Flush(ctx), s.cursors.Close())
}

func main() {
	source := plugin.NewSourcePlugin("shop", "development", func(_ context.Context, logger zerolog.Logger, spec any) (plugin.SourceClient, error) {
		s := &shop{logger: logger}
		return s, json.Unmarshal(spec.([]byte), s)
	})
	if err := serve.Plugin(source).Serve(context.Background()); err != nil {
		log.Fatal(err)
	}
}
