package sqlite_test

import (
	"fmt"
	"testing"

	"github.com/pintail-data/pintail/internal/db/dbtest"
	"github.com/pintail-data/pintail/internal/db/sqlite"
)

func TestSharedSuite(t *testing.T) {
	dbtest.Run(t, sqlite.NewDriver(), fmt.Sprintf(`{"conn_type": "sqlite", "host": %q}`, newFile(t)))
}
