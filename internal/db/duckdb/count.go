package duckdb

import (
	"context"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/duckdb/rowcount"
)

// countsRows is false of MotherDuck, whose servers lack the function.
func (s *source) countsRows() bool { return s.config.isFile || s.config.location == database.InMemory }

// start opens an instance for the source's sessions.
func (s *source) start(ctx context.Context) (*instance, error) {
	opened, err := s.driver.open(ctx, s.config)
	if err != nil || !s.countsRows() {
		return opened, err
	}
	if err := rowcount.Register(opened.control.handle); err != nil {
		opened.close()
		return nil, err
	}
	return opened, nil
}

func (s *source) CountRows(listener func(rows int)) (condition string, stop func()) {
	if !s.countsRows() {
		return "", nil
	}
	return rowcount.Condition(listener)
}
