package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

func (s *session) poolsCommand() *cobra.Command {
	return family("pools", "List, add and delete pools",
		&cobra.Command{Use: "list", Short: "List pools", Args: cobra.NoArgs, RunE: s.with(s.listPools)},
		&cobra.Command{
			Use: "get NAME", Short: "Show a pool", Args: cobra.ExactArgs(1),
			ValidArgsFunction: s.completeArgs(poolNames), RunE: s.with(s.getPool),
		},
		&cobra.Command{
			Use: "add NAME SLOTS", Aliases: []string{"set"}, Short: "Store a pool, or change its size", Args: cobra.ExactArgs(2),
			RunE: s.with(s.addPool),
		},
		&cobra.Command{
			Use: "delete NAME", Short: "Delete a stored pool", Args: cobra.ExactArgs(1),
			ValidArgsFunction: s.completeArgs(poolNames), RunE: s.with(s.deletePool),
		},
	)
}

func (s *session) listPools(ctx context.Context, at service.Service, _ []string) error {
	pools, err := at.Pools(ctx)
	if err != nil {
		return err
	}
	rows := make([][]any, len(pools))
	for i, pool := range pools {
		rows[i] = []any{pool.Name, int64(pool.Slots), int64(pool.InUse), pool.Source}
	}
	s.list("pools", []string{"name", "slots", "running_slots", "source"}, rows)
	return nil
}

func (s *session) getPool(ctx context.Context, at service.Service, args []string) error {
	pool, err := findPool(ctx, at, args[0])
	if err == nil {
		s.record(new(dag.Object).Set("name", pool.Name).Set("slots", int64(pool.Slots)).
			Set("running_slots", int64(pool.InUse)).Set("source", pool.Source))
	}
	return err
}

func findPool(ctx context.Context, at service.Service, name string) (wire.Pool, error) {
	pools, err := at.Pools(ctx)
	if err != nil {
		return wire.Pool{}, err
	}
	var names []string
	for _, pool := range pools {
		if pool.Name == name {
			return pool, nil
		}
		names = append(names, pool.Name)
	}
	return wire.Pool{}, fmt.Errorf("there is no pool %q%s", name, suggest.Hint(name, names))
}

func (s *session) addPool(ctx context.Context, at service.Service, args []string) error {
	name := args[0]
	slots, err := strconv.Atoi(args[1])
	if err != nil || slots < 1 {
		return model.Invalidf("a pool's slots are a whole number from 1 up, not %q", args[1])
	}
	if err := wire.CheckName("pool", name); err != nil {
		return err
	}
	if err := at.SetPool(ctx, name, slots); err != nil {
		return err
	}
	pool, _ := findPool(ctx, at, name) // It only adds to a message.
	s.stored("pool", name, pool.Source)
	return nil
}

func (s *session) deletePool(ctx context.Context, at service.Service, args []string) error {
	pool, _ := findPool(ctx, at, args[0]) // It only adds to a message.
	return s.deleted("pool", args[0], pool.Source, at.DeletePool(ctx, args[0]))
}
