package db

import (
	"context"
	"errors"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// Execute runs a script, and returns the rows of its last statement. The
// script is one transaction, repeated if it conflicts with another, unless it
// commits as it goes: then it runs alone, and once.
func (s *Session) Execute(ctx context.Context, script sqlbuild.Script) (*dag.Rows, error) {
	result, err := collectResult(func(sink database.RowSink) error { return s.runScript(ctx, script, sink, false) })
	if err != nil {
		return nil, err
	}
	if result.Statement = sqlbuild.StatusVerb(script.SQL); result.Statement == "" && len(result.Columns) == 0 {
		result.Statement = "a statement that gives no rows"
	}
	return result, nil
}

// Stream runs a script, and gives the rows of its last statement to sink as
// they come. Rows cannot be taken back, so a script that writes and gives rows
// runs once, and alone. A reader's takes no lock, and so keeps no task waiting.
func (s *Session) Stream(ctx context.Context, script sqlbuild.Script, sink database.RowSink) error {
	if s.request.Reader != "" || sqlbuild.StatusVerb(script.SQL) == "" {
		return s.runScript(ctx, script, sink, true)
	}
	var status Collector
	if err := s.runScript(ctx, script, &status, false); err != nil {
		return err
	}
	return Replay(&status.Rows, sink)
}

func (s *Session) runScript(ctx context.Context, script sqlbuild.Script, sink database.RowSink, once bool) error {
	statements, err := s.Compile(ctx, script)
	if err != nil {
		return err
	}
	if len(statements) == 0 {
		return sink.Columns(nil)
	}
	ownTransactions, err := checkTransactions(statements)
	if err != nil {
		return err
	}
	run := scriptRun{session: s, statements: statements, sink: sink, asWritten: script.Autocommit || ownTransactions}
	if s.request.Reader != "" && s.Syntax() == sqltext.DuckDB {
		keepSettingsToSession(statements)
		return s.retrying(ctx, statements, func() error { return run.all(ctx) })
	}
	once = once || run.asWritten || slices.ContainsFunc(statements, needsNoTransaction)
	wanted := claim{}
	for _, statement := range statements {
		for _, write := range statement.Parsed.Writes {
			if !write.IsFile() && !write.Temporary {
				wanted.tables = append(wanted.tables, write.Table)
			}
		}
	}
	onlyReads := !run.asWritten && len(statements) == 1 && statements[0].Parsed.IsQuery()
	// In DuckDB a query cannot write, and BEGIN and COMMIT would take as long as a small one.
	run.asWritten = run.asWritten || onlyReads && s.Syntax() == sqltext.DuckDB
	return retryConflicts(ctx, func(alone bool) error {
		wanted.alone = alone || once && !onlyReads
		err := s.locked(ctx, statements, wanted, func() error { return run.all(ctx) })
		switch {
		case err != nil && once && run.mayHaveStored:
			return finalError{err}
		case errors.Is(err, database.ErrConflict):
			// A rollback does not undo USE, SET VARIABLE or PREPARE.
			return errors.Join(err, s.disconnect())
		}
		return err
	})
}

func needsNoTransaction(s sqlbuild.Statement) bool { return s.Parsed.NeedsNoTransaction() }

// checkTransactions reports whether a script has transactions of its own. One
// that would be left open, and so lost, is refused before anything runs.
func checkTransactions(statements []sqlbuild.Statement) (bool, error) {
	var open *sqlbuild.Statement
	found := false
	for i, next := range statements {
		switch {
		case next.Parsed.BeginsTransaction() && open != nil:
			return false, next.Locate(errors.New("this transaction begins inside another; COMMIT that one first"))
		case next.Parsed.BeginsTransaction():
			open, found = &statements[i], true
		case next.Parsed.EndsTransaction() && open == nil:
			return false, next.Locate(errors.New("no BEGIN comes before this statement; add one, or remove this, as the task commits by itself"))
		case next.Parsed.EndsTransaction():
			open = nil
		}
	}
	if open != nil {
		return false, open.Locate(errors.New("this transaction is never ended, so its changes would be lost; add COMMIT, or remove BEGIN"))
	}
	return found, nil
}

// A scriptRun runs a script's statements in order.
type scriptRun struct {
	session    *Session
	statements []sqlbuild.Statement
	sink       database.RowSink
	// asWritten says to add no transactions.
	asWritten bool
	// mayHaveStored says that a statement that may store something has succeeded.
	mayHaveStored bool
}

func (r *scriptRun) all(ctx context.Context) error {
	if r.asWritten {
		err := r.some(ctx, 0, len(r.statements))
		if err != nil {
			r.session.conn.rollBack(ctx)
		}
		return err
	}
	for from := 0; from < len(r.statements); {
		to := len(r.statements)
		if length := slices.IndexFunc(r.statements[from:], needsNoTransaction); length >= 0 {
			to = from + length
		}
		var err error
		if to == from {
			to++
			err = r.some(ctx, from, to)
		} else {
			err = r.session.conn.Transact(ctx, nil, func() error { return r.some(ctx, from, to) })
		}
		if err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (r *scriptRun) some(ctx context.Context, from, to int) error {
	for i := from; i < to; i++ {
		next := r.statements[i]
		if err := r.session.conn.RunCompiled(ctx, next, sinkOfLast(r.sink, i, len(r.statements))); err != nil {
			return err
		}
		r.mayHaveStored = r.mayHaveStored || !next.Parsed.IsSetup()
	}
	return nil
}

// sinkOfLast returns the sink for the last of some statements, and else nil.
func sinkOfLast(sink database.RowSink, index, count int) database.RowSink {
	if index < count-1 {
		return nil
	}
	return sink
}
