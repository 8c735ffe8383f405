package tablewrite

import (
	"context"
	"errors"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// View makes a view of a write's query, in place of any view of that name, and
// counts its rows. Of the write it also uses Table, Comments and Verify.
func View(ctx context.Context, session *db.Session, write Write) (dag.Table, error) {
	j, err := newJob(ctx, session, write)
	if err != nil {
		return dag.Table{}, err
	} else if !j.lasts {
		return dag.Table{}, errors.New("a view needs an output_table, and a database that is not in memory")
	}
	query, err := session.CompileLasting(ctx, write.Query)
	if err != nil {
		return dag.Table{}, err
	}
	source := func(attempt func(db.Input) error) error { return attempt(db.Input{Query: query}) }
	err = session.WithTable(ctx, j.table, source, func(open *db.Conn, _ db.Input) error {
		j.conn = conn{open}
		if err := j.MakeSchema(ctx, j.table); err != nil {
			return err
		}
		return j.Transact(ctx, j.table, func() error { return j.defineAndVerify(ctx, query) })
	})
	if err != nil {
		return dag.Table{}, err
	}
	return j.result, nil
}

func (j *job) defineAndVerify(ctx context.Context, query sqlbuild.Statement) error {
	info, err := j.Stat(ctx, j.table)
	if err != nil {
		return err
	} else if info.Exists && !info.HasFixedTypes {
		return fmt.Errorf("%s is a table, and a view in its place would lose its rows; drop the table first, or choose another output_table", j.result.Name)
	}
	if err := j.replaceView(ctx, query); err != nil {
		return err
	}
	// SQLite looks at a view's query only when it is read.
	if j.result.Rows, err = j.Count(ctx, j.table.String()); err != nil {
		return query.Locate(err)
	}
	return j.describeAndVerify(ctx, "VIEW", j.write.Comments)
}

func (j *job) replaceView(ctx context.Context, query sqlbuild.Statement) error {
	if replacer, ok := j.Conn.Conn.(database.ViewReplacer); ok {
		return query.Locate(replacer.ReplaceView(ctx, j.table, query.Text))
	}
	if err := j.Exec(ctx, "DROP VIEW IF EXISTS "+j.table.String()); err != nil {
		return err
	}
	return j.RunCompiled(ctx, query.Within("CREATE VIEW "+j.table.String()+" AS ", ""), nil)
}
