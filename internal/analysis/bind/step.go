package bind

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/template/render"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// bind tries the step's SQL, and records the tables that it leaves.
func (s *step) bind(ctx context.Context) {
	if s.HidesSQL || len(s.SQL()) > 0 || s.Result.Table.Name != "" {
		s.skip(s.Doubt)
	}
	var rows *table
	for i, sql := range s.Queries {
		if result := s.bindQuery(ctx, sql, s.Parameters); i == 0 && s.Shape.FromQuery {
			rows = result
		}
	}
	s.bindScript(ctx)

	for _, write := range s.DeclaredWrites() {
		if write.Table.Name != "" && write.Resource != s.Result {
			s.define(ctx, write.Table, s.withReads(ctx, s.unknown(write.Table)), write.Mode)
		}
	}
	if made := s.Result.Table; made.Name != "" {
		mode := operator.Replace
		if output, lasts := s.OutputTable(); lasts && output.Resource == s.Result {
			mode = output.Mode
			s.checkIsOnlyReplacer(ctx, made, mode)
		}
		if rows == nil {
			rows = s.withReads(ctx, s.describe(ctx))
		}
		rows.add(s.Shape.Adds)
		s.checkKeys(ctx, s.define(ctx, made, rows, mode), sqlbuild.Value(made))
	} else if rows != nil {
		query, _ := s.Queries[0].Query() // If it is none, the rows are unknown.
		from := sqlbuild.Format("({}\n)", query)
		if named, isTable := s.Queries[0].Table(); isTable {
			from = sqlbuild.Value(named)
			key := s.keyOfRef(ctx, named)
			s.dag.Tables = append(s.dag.Tables, s.checked(key, s.resolve(ctx, key))...)
		}
		s.checkKeys(ctx, rows, from)
	}
}

// checked notes the checks that the step has for a lasting table of another's making.
func (s *step) checked(key tableKey, t *table) []Made {
	if t.name == (Table{}) {
		return nil
	}
	return []Made{{Table{key.database.connID, key.name}, t.columns, s.Shape.Checks, nil}}
}

func (s *step) unknown(made dag.Table) *table {
	reason := fmt.Sprintf("only running %s tells the columns of %s", s.Task.ID, labelOf(made))
	s.skip(reason)
	return &table{doubt: reason}
}

func labelOf(made dag.Table) string {
	if made.Temporary {
		return "its table"
	}
	return made.Name
}

// withReads has a table come from those that the step declares it reads.
func (s *step) withReads(ctx context.Context, t *table) *table {
	for _, read := range s.Reads {
		if read.Table.Name != "" && s.dag.binder.Trace {
			t.rows = append(t.rows, s.resolve(ctx, s.keyOf(ctx, read.Table)).source()...)
		}
	}
	return t
}

// describe asks the operator for the columns of a table that no query makes.
func (s *step) describe(ctx context.Context) *table {
	made := s.Result.Table
	key := s.keyOf(ctx, made)
	if s.Shape.Describe == nil || s.Incomplete {
		return s.unknown(made)
	} else if key.database.unusable != "" {
		return &table{doubt: key.database.unusable}
	}
	doubt := s.Doubt
	for _, read := range s.Reads {
		if read.Path.URL == "" {
			continue
		}
		if last := key.database.stored(ctx).tables[key.name]; last != nil && !read.Path.Location().IsLocal() {
			s.skip("its files are remote, so it is taken to load the columns that it did last time")
			return &table{columns: last.columns, doubt: doubt, isLoose: true}
		}
		reason, canOpen := s.doubtAbout(read.Path)
		if s.skip(reason); !canOpen {
			return &table{doubt: reason}
		}
		doubt = cmp.Or(doubt, reason)
	}
	columns, exact, err := s.Shape.Describe(ctx)
	if err != nil {
		reason := fmt.Sprintf("the input of %s cannot be read yet: %s", s.Task.ID, firstLine(err))
		s.skip(reason)
		return &table{doubt: reason}
	}
	t := &table{columns: columns, doubt: doubt}
	if !exact {
		t.doubt = cmp.Or(doubt, fmt.Sprintf("the input of %s is too large to read through, so its columns are a guess", s.Task.ID))
		s.skip(t.doubt)
	}
	// A table that exists has a say in how text is read.
	if last := key.database.stored(ctx).tables[key.name]; last != nil {
		t.isLoose = differInType(last.columns, columns)
	}
	return t
}

// doubtAbout says why a file may not be what the step will find, and whether to open it all the same.
func (s *step) doubtAbout(path dag.Path) (doubt string, canOpen bool) {
	if !path.Location().IsLocal() {
		return fmt.Sprintf("%s reads a remote file", s.Task.ID), false
	}
	if info, err := os.Stat(path.Location().Key); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return fmt.Sprintf("%s reads a pipe or a device", s.Task.ID), false
	}
	if len(s.unseen) > 0 {
		return fmt.Sprintf("%s may change the files that %s reads", s.unseen[0].Task.ID, s.Task.ID), true
	}
	read, _ := storage.Abs(path) // It is local.
	for _, writer := range s.dag.fileWriters {
		for _, write := range writer.writes {
			written := write.Target.Path
			overlaps := written != "" && (strings.HasPrefix(read.URL, written) || strings.HasPrefix(written, read.URL) || storage.Covers(read, dag.Path{URL: written}))
			if (overlaps || writer.Doubt != "") && !writer.after(s) {
				return fmt.Sprintf("%s writes the files that %s reads", writer.Task.ID, s.Task.ID), true
			}
		}
	}
	return "", true
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// checkKeys tries the columns and conditions that the task's keys name on its rows.
func (s *step) checkKeys(ctx context.Context, t *table, from sqlbuild.SQL) {
	if t.columns == nil || t.doubt != "" {
		return
	}
	for _, name := range s.Shape.Needs {
		if sqlbuild.FindColumn(t.columns, name) >= 0 {
			continue
		}
		var names []string
		for _, column := range t.columns {
			names = append(names, column.Name)
		}
		s.fail(render.OriginOfName(s.dag.Source, s.Task, name), "%s names the column %q, which its table will lack%s", s.Task.ID, name, suggest.Hint(name, names))
	}
	for _, condition := range s.Shape.Conditions {
		var parameters any
		if s.Result.Table.Name == "" {
			parameters = s.Parameters
		}
		s.bindQuery(ctx, sqlbuild.Format("SELECT ({}\n) FROM {}", condition, from), parameters)
	}
}

// checkIsOnlyReplacer reports an earlier task that replaces the same table, with no order between the two.
func (s *step) checkIsOnlyReplacer(ctx context.Context, made dag.Table, mode operator.WriteMode) {
	key := s.keyOf(ctx, made)
	if mode != operator.Replace || s.isConditional || s.Doubt != "" || key.database.isInMemory {
		return
	}
	for _, version := range s.dag.versions[key] {
		if other := version.by; version.replaces && !other.isConditional && other.Doubt == "" && s.races(other) {
			s.fail(render.OriginOfName(s.dag.Source, s.Task, made.Name),
				"%s and %s both replace table %s, in no set order; give one another output_table, or have one depend on the other", other.Task.ID, s.Task.ID, key.name)
			return
		}
	}
}

// checkHasDependency reports a read of a table that only a task which may run later makes.
func (s *step) checkHasDependency(key tableKey, text string, name sqltext.Name) {
	writers := s.dag.writers[key]
	if slices.ContainsFunc(writers, func(w *step) bool { return w.Task == s.Task || s.after(w) }) || s.onlyWatches() || s.Doubt != "" {
		return
	}
	for _, writer := range writers {
		makes := slices.ContainsFunc(writer.writes, func(w effects.Write) bool {
			return w.Table.Name != "" && key.database.nameOf(w.Table.Name) == key.name && (w.Statement == "" || w.Mode == operator.Replace)
		})
		if makes && writer.Doubt == "" && !writer.after(s) {
			s.fail(s.positionOf(text, offsetOfTable(text, name)),
				"%s reads %s, which %s writes, but does not wait for it; write {{ ref('%[3]s') }}, or add it to depends_on", s.Task.ID, key.name, writer.Task.ID)
			return
		}
	}
}

// offsetOfTable finds a table's name in a query, after FROM or JOIN if it can.
func offsetOfTable(text string, name sqltext.Name) int {
	tokens, offset := sqltext.Significant(text), -1
	for i, token := range tokens {
		if found, _ := tokens.NameAt(i); !slices.EqualFunc(found, name, strings.EqualFold) {
			continue
		}
		if tokens.At(i-1).Is("FROM", "JOIN") {
			return token.Offset
		}
		offset = token.Offset
	}
	return offset
}
