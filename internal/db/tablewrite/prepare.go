package tablewrite

import (
	"context"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// prepare records the write's files, and gives the rows that are to be stored:
// one for each key if there is a Dedupe column, and for History with their periods.
// Those are kept in a temporary table, which ends with the connection.
func (j *job) prepare(ctx context.Context, from db.Input, isNew bool) (db.Input, error) {
	if j.write.Files != nil {
		if err := j.recordFiles(ctx, isNew); err != nil {
			return from, err
		}
	}
	if j.write.Dedupe == "" && j.mode != database.History {
		return from, nil
	}
	table := j.Temporary("_pintail_prepared")
	if _, err := j.Fill(ctx, table, from); err != nil {
		return from, err
	}
	stored, err := j.Columns(ctx, table)
	if err != nil {
		return from, err
	}
	columns := db.PlainColumns(stored)
	names := namesNotIn(columns, nil)
	if j.mode == database.History {
		if err := j.addPeriod(ctx, table, columns); err != nil {
			return from, err
		}
		names = append(names, ValidFrom, ValidTo)
	}
	query := "SELECT * FROM " + table.String()
	if j.write.Dedupe != "" {
		query, err = j.deduplicated(table, columns, names)
	}
	return db.Input{Query: sqlbuild.Statement{Text: query}}, err
}

// deduplicated returns a query for each key's row with the greatest value of the
// Dedupe column. Among equals the last wins, as it would if they came one by one.
func (j *job) deduplicated(table sqltext.Name, columns []dag.Column, names []string) (string, error) {
	key, err := spelledAs(columns, "key", j.write.Key)
	if err != nil {
		return "", err
	}
	by, err := spelledAs(columns, "dedupe", []string{j.write.Dedupe})
	if err != nil {
		return "", err
	}
	numbered := "SELECT *, row_number() OVER () AS _pintail_place FROM " + table.String()
	ranked := fmt.Sprintf("SELECT *, row_number() OVER (PARTITION BY %s ORDER BY %s DESC NULLS LAST, _pintail_place DESC) AS _pintail_rank FROM (%s) AS numbered",
		forNames(key, "%s", ", "), sqltext.QuoteName(by[0]), numbered)
	return fmt.Sprintf("SELECT %s FROM (%s) AS ranked WHERE _pintail_rank = 1", forNames(names, "%s", ", "), ranked), nil
}

// spelledAs returns the columns that one of the write's keys names, once each and as the rows spell them.
func spelledAs(columns []dag.Column, key string, names []string) (found []string, err error) {
	for _, name := range names {
		at := sqlbuild.FindColumn(columns, name)
		if at < 0 {
			return nil, fmt.Errorf("the new rows have no column %q, which %s names%s", name, key, suggest.Hint(name, namesNotIn(columns, nil)))
		}
		if !slices.Contains(found, columns[at].Name) {
			found = append(found, columns[at].Name)
		}
	}
	return found, nil
}
