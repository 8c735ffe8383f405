package postgres_test

import (
	"testing"

	"github.com/pintail-data/pintail/internal/db/dbtest"
	"github.com/pintail-data/pintail/internal/db/postgres"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

func TestSharedSuite(t *testing.T) {
	t.Parallel()
	dbtest.Run(t, postgres.NewDriver(), postgrestest.Start(t))
}
