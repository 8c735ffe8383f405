// Package harness lets tests meet Pintail as its users do: as a process.
// CONTRIBUTING.md shows how to write such a test.
package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pintail-data/pintail/internal/store/storetest"
)

// Main is the TestMain of every end-to-end package. It runs the tests with the
// store on SQLite, and again on PostgreSQL.
func Main(m *testing.M) {
	if err := setUp(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	status := storetest.Run(m)
	_ = os.RemoveAll(pathDir)
	os.Exit(status)
}

func setUp() (err error) {
	if root, err = findRoot(); err != nil {
		return err
	}
	if err = os.MkdirAll(buildDir(), 0o755); err != nil {
		return err
	}
	if pathDir, err = os.MkdirTemp(buildDir(), "path-"); err != nil {
		return err
	}
	env := map[string]string{
		"PATH":                      pathDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GORACE":                    "atexit_sleep_ms=0 exitcode=66",
		"AWS_EC2_METADATA_DISABLED": "true",
	}
	// On macOS the temporary folder is behind a link, and programs print its real path.
	if env["TMPDIR"], err = filepath.EvalSymlinks(os.TempDir()); err != nil {
		return err
	}
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}

// SQLiteOnly keeps a test from being repeated with the store on PostgreSQL, and says why.
func SQLiteOnly(t *testing.T, why string) {
	t.Helper()
	storetest.Once(t, why)
}

// PostgreSQLOnly runs a test once, with the store on PostgreSQL. Call it before NewProject.
func PostgreSQLOnly(t *testing.T) { storetest.OnlyOnPostgreSQL(t) }
