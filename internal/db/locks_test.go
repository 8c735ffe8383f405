package db

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

func conflict(a, b claim) bool {
	for _, x := range a.tables {
		for _, y := range b.tables {
			if strings.EqualFold(x.Last(), y.Last()) {
				return true
			}
		}
	}
	return a.alone || b.alone
}

func TestClaimsThatConflictNeverOverlapAndAllGetThrough(t *testing.T) {
	table := rapid.SampledFrom([]sqltext.Name{{"a"}, {"main", "A"}, {"b"}, {"c"}})
	claims := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) claim {
		return claim{tables: rapid.SliceOfN(table, 0, 3).Draw(t, "tables"), alone: rapid.IntRange(0, 5).Draw(t, "alone") == 5}
	}), 2, 12)
	rapid.Check(t, func(t *rapid.T) {
		l, wanted := locks{held: map[lockKey]*lock{}}, claims.Draw(t, "claims")
		var running sync.Map
		var group sync.WaitGroup
		for i, mine := range wanted {
			group.Go(func() {
				err := l.with(t.Context(), "file", mine, func() error {
					running.Store(i, mine)
					defer running.Delete(i)
					runtime.Gosched()
					for j, other := range running.Range {
						if j != i && conflict(mine, other.(claim)) {
							t.Errorf("%v overlaps %v", mine, other)
						}
					}
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		if group.Wait(); len(l.held) > 0 {
			t.Errorf("locks are left: %v", l.held)
		}
	})
}

func TestAClaimWaitsOnlyForThoseThatConflict(t *testing.T) {
	l := locks{held: map[lockKey]*lock{}}
	nothing := func() error { return nil }
	err := l.with(t.Context(), "file", claim{tables: []sqltext.Name{{"b"}}}, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		if err := l.with(ctx, "file", claim{tables: []sqltext.Name{{"a"}, {"s", "B"}}}, nothing); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a claim on the same table gives %v", err)
		}
		return errors.Join(
			l.with(t.Context(), "file", claim{tables: []sqltext.Name{{"a"}}}, nothing), // The claim that gave up has let go of it.
			l.with(t.Context(), "other", claim{alone: true}, nothing),
			l.with(t.Context(), database.InMemory, claim{alone: true}, func() error {
				return l.with(t.Context(), database.InMemory, claim{alone: true}, nothing)
			}))
	})
	if err != nil || len(l.held) > 0 {
		t.Errorf("got %v, and locks are left: %v", err, l.held)
	}
}
