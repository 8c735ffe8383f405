package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/analysis/bind"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
)

type lineageOptions struct {
	table, column, connID string
	downstream            bool
}

func (s *session) lineageCommand() *cobra.Command {
	var options lineageOptions
	command := &cobra.Command{
		Use:   "lineage [TABLE]",
		Short: "Show where a table or a column comes from, or what reads it",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.table = args[0]
			} else if options != (lineageOptions{}) {
				return model.Invalidf("name a table, as in `pintail lineage sales --column total`")
			}
			return s.lineage(command.Context(), options)
		},
	}
	command.Flags().StringVar(&options.column, "column", "", "follow only the column with this `NAME`")
	command.Flags().BoolVar(&options.downstream, "downstream", false, "show what reads it, and not where it comes from")
	command.Flags().StringVar(&options.connID, "conn-id", "", "the table's connection, if several have one of that name (`ID`)")
	return command
}

func (s *session) lineage(ctx context.Context, options lineageOptions) error {
	dir, err := project.Find(".")
	if err != nil {
		return model.Invalid(err)
	}
	w, err := s.openWorkspace(dir)
	if err != nil {
		return err
	}
	defer func() { _ = w.Close() }() // Nothing was written.
	w.LearnSecrets(ctx)
	dags, problems, err := w.BindableDAGs(ctx)
	if err != nil {
		return err
	}
	binder := w.Binder(ctx, func() []*model.DAG { return dags }, true)
	defer func() { _ = binder.Close() }() // It is in memory.
	all := binder.All(ctx)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	edges := all.Edges
	if options.table != "" {
		if edges, err = options.follow(ctx, binder, all); err != nil {
			return w.Masker.Error(err)
		}
	}
	s.showEdges(edges, w.Masker.Mask)
	if len(problems)+len(all.Problems)+len(all.Unchecked) > 0 {
		_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
		s.err.Note("Some tasks may lack edges, or have them only by table; `pintail check` says why.")
	}
	return nil
}

// follow gives the edges of the table or column that was asked for.
func (o lineageOptions) follow(ctx context.Context, binder *bind.Binder, all bind.Report) (edges []bind.Edge, _ error) {
	name := o.table
	if parsed, err := sqltext.ParseName(name); err == nil {
		name = strings.Join(parsed, ".")
	}
	name = strings.TrimPrefix(strings.ToLower(name), "main.")
	names, columns, isKnown := map[string]bool{}, []string(nil), true
	found := false
	for table, made := range all.ByTable() {
		if names[table.Name] = true; table.Name != name || o.connID != "" && table.ConnID != o.connID {
			continue
		}
		known := made.Columns
		if known == nil {
			known, _ = binder.Stored(ctx, table)
		}
		for _, column := range known {
			columns = append(columns, column.Name)
		}
		found, isKnown = true, isKnown && known != nil
		edges = append(edges, bind.Follow(all.Edges, bind.Column{Table: table, Name: o.column}, o.downstream)...)
	}
	switch {
	case !found:
		return nil, model.Invalidf("no DAG makes or reads a table %q%s", o.table, suggest.Hint(name, slices.Sorted(maps.Keys(names))))
	case o.column != "" && isKnown && !slices.ContainsFunc(columns, func(c string) bool { return strings.EqualFold(c, o.column) }):
		return nil, model.Invalidf("%s has no column %q%s", name, o.column, suggest.Hint(o.column, columns))
	}
	return bind.Sort(edges), nil
}

func (s *session) showEdges(edges []bind.Edge, mask func(string) string) {
	if s.json {
		end := func(c bind.Column) *dag.Object {
			var column any
			if c.Name != "" {
				column = mask(c.Name)
			}
			return new(dag.Object).Set("conn_id", mask(c.Table.ConnID)).Set("table", mask(c.Table.Name)).Set("column", column)
		}
		documents := make([]any, len(edges))
		for i, e := range edges {
			documents[i] = new(dag.Object).Set("from", end(e.From)).Set("to", end(e.To)).Set("kind", e.Kind()).Set("dag_id", e.DagID).Set("task_id", e.TaskID)
		}
		s.out.JSON(documents)
		return
	}
	if len(edges) == 0 {
		s.out.Line("No table leads there, or from there.")
		return
	}
	rows := &dag.Rows{Columns: []dag.Column{{Name: "from"}, {Name: "to"}, {Name: "kind"}, {Name: "dag_id"}, {Name: "task_id"}}}
	for _, e := range edges {
		rows.Values = append(rows.Values, []any{mask(e.From.String()), mask(e.To.String()), e.Kind(), e.DagID, e.TaskID})
	}
	s.out.Listing(rows)
}
