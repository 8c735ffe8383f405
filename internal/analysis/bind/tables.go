package bind

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// A tableKey is the same for all spellings of a table.
type tableKey struct {
	database *scratch
	name     string
}

// A table is what is known of a table at some point of a run, or of a query's rows.
type table struct {
	// columns is nil if they are unknown, and then there is a doubt, or else no such table.
	columns []dag.Column
	// doubt says why the columns may turn out otherwise.
	doubt string
	// isLoose says that the names are certain, but not the types.
	isLoose bool

	// name is empty for a table that lineage passes through.
	name Table
	// values has the sources of each column's values, by its place, and rows those that decide the rows.
	values [][]Column
	rows   []Column

	by       *step
	replaces bool
}

func (t *table) isMissing() bool { return t.columns == nil && t.doubt == "" }

func (t *table) doubting(reason string) *table {
	doubted := *t
	doubted.doubt = cmp.Or(t.doubt, reason)
	return &doubted
}

// add gives the table the columns that it lacks.
func (t *table) add(columns []dag.Column) {
	if t.columns == nil {
		return
	}
	for _, column := range columns {
		if sqlbuild.FindColumn(t.columns, column.Name) < 0 {
			t.columns = append(slices.Clip(t.columns), column)
		}
	}
}

func differInType(some, others []dag.Column) bool {
	return slices.ContainsFunc(some, func(column dag.Column) bool {
		at := sqlbuild.FindColumn(others, column.Name)
		return at >= 0 && others[at].Type != column.Type
	})
}

func (s *step) keyOf(ctx context.Context, named dag.Table) tableKey {
	request := s.RequestFor(named)
	if named.Database != "" {
		request = db.Request{ConnID: request.ConnID, HookParams: new(dag.Object).Set("database", named.Database)}
	}
	database := s.dag.binder.database(ctx, request)
	return tableKey{database, database.nameOf(named.Name)}
}

// define records that the step writes rows to a table, and gives the table as that leaves it.
func (s *step) define(ctx context.Context, named dag.Table, rows *table, mode operator.WriteMode) *table {
	key := s.keyOf(ctx, named)
	t := &table{columns: rows.columns, doubt: cmp.Or(rows.doubt, s.Doubt), isLoose: rows.isLoose, by: s, replaces: mode == operator.Replace}
	if named.Temporary {
		t.values, t.rows = rows.values, rows.rows
	} else {
		t.name = Table{key.database.connID, key.name}
		s.dag.Edges = append(s.dag.Edges, s.edges(rows, t.name)...)
	}
	if !t.replaces && t.columns != nil {
		t.keep(s.before(ctx, key))
	}
	s.dag.versions[key] = append(s.dag.versions[key], t)
	if !named.Temporary && !s.isPlaceholder(t.name) {
		s.dag.Tables = append(s.dag.Tables, Made{t.name, t.columns, s.Shape.Checks, s.Shape.Descriptions})
	}
	return t
}

// before gives a table as a write that keeps its rows may find it.
func (s *step) before(ctx context.Context, key tableKey) *table {
	if versions := s.dag.versions[key]; len(versions) > 0 {
		return versions[len(versions)-1]
	}
	old := s.fromOtherDAGs(ctx, key)
	if old == nil {
		old = s.fromStore(ctx, key)
	}
	if len(s.unseen) > 0 && !old.isMissing() {
		return old.doubting(s.unseen[0].mayChange(key))
	}
	return old
}

// keep adds the new columns to those of the old table, which stay.
func (t *table) keep(old *table) {
	t.doubt, t.isLoose = cmp.Or(t.doubt, old.doubt), t.isLoose || old.isLoose || differInType(old.columns, t.columns)
	if added := t.columns; old.columns != nil {
		t.columns = old.columns
		t.add(added)
	}
}

func (s *step) mayChange(key tableKey) string {
	return fmt.Sprintf("%s may make or change %s", s.Task.ID, key.name)
}

// resolve gives a table as the step will find it.
func (s *step) resolve(ctx context.Context, key tableKey) *table {
	if local := s.local[key]; local != nil {
		return local
	}
	t := s.fromOwnDAG(key)
	if t == nil {
		t = s.fromOtherDAGs(ctx, key)
	}
	if t == nil {
		t = s.fromStore(ctx, key)
	} else if t.columns == nil && t.name != (Table{}) {
		// The columns of last time still serve for lineage.
		if stored := key.database.stored(ctx).tables[key.name]; stored != nil {
			t = &table{columns: stored.columns, doubt: t.doubt, name: t.name}
		}
	}
	for _, other := range s.unseen {
		if t.by == nil || t.by.dag != s.dag || t.name != (Table{}) && other.after(t.by) {
			return t.doubting(other.mayChange(key))
		}
	}
	if writers := s.dag.writers[key]; t.isMissing() && len(writers) > 0 {
		return t.doubting(fmt.Sprintf("%s does not exist until %s has run", key.name, writers[0].Task.ID))
	}
	if t.isMissing() && slices.ContainsFunc(s.dag.Schedule.Assets, func(uri string) bool {
		return model.CanonicalAsset(uri) == model.TableAsset(dag.Table{ConnID: key.database.connID, Name: key.name})
	}) {
		return t.doubting(fmt.Sprintf("the schedule waits for something else to make %s", key.name))
	}
	return t
}

// fromOwnDAG gives the last version of a table that the step waits for.
func (s *step) fromOwnDAG(key tableKey) *table {
	for _, t := range slices.Backward(s.dag.versions[key]) {
		if t.by.Task != s.Task && !s.after(t.by) {
			continue
		}
		for _, other := range s.dag.writers[key] {
			if other.Task != t.by.Task && (s.races(other) || t.replaces && t.by.races(other) || t.by.isConditional) {
				return t.doubting(fmt.Sprintf("either %s or %s may be the last to write %s", t.by.Task.ID, other.Task.ID, key.name))
			}
		}
		return t
	}
	return nil
}

// fromOtherDAGs gives a table as the other DAGs that write it will leave it.
func (s *step) fromOtherDAGs(ctx context.Context, key tableKey) (found *table) {
	for _, d := range s.dag.binder.others(ctx) {
		if d == s.dag || d.writers[key] == nil {
			continue
		}
		d.bind(ctx)
		writers, versions := d.writers[key], d.versions[key]
		t := &table{name: Table{key.database.connID, key.name}, doubt: fmt.Sprintf("the DAG %s also writes %s", d.ID, key.name)}
		if len(versions) > 0 && (d.ended || versions[len(versions)-1].by == writers[len(writers)-1]) {
			t = versions[len(versions)-1]
		} else if d.ended {
			continue // It only changes rows.
		}
		if found != nil && !slices.Equal(found.columns, t.columns) || t.by != nil && t.by.isConditional && len(writers) > 1 {
			t = t.doubting(fmt.Sprintf("several tasks write %s, with different columns", key.name))
		} else if found != nil {
			t = t.doubting(found.doubt)
		}
		found = t
	}
	return found
}

// fromStore gives a table as its database has it now. A view is bound anew, as its tables may change.
func (s *step) fromStore(ctx context.Context, key tableKey) *table {
	store := key.database.stored(ctx)
	t := &table{name: Table{key.database.connID, key.name}, doubt: store.unreadable}
	found := store.tables[key.name]
	if found == nil {
		return t
	}
	t.columns = found.columns
	if found.query == "" || found.isBinding {
		return t
	}
	found.isBinding = true
	defer func() { found.isBinding = false }()
	view, err := s.try(ctx, &query{database: key.database, text: found.query, isStored: true})
	if err != nil || view.columns == nil {
		return t.doubting(fmt.Sprintf("the view %s could not be followed", key.name))
	}
	return view
}
