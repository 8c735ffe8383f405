package duckdb

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

// A site is a manager with its own home and connections.
type site struct {
	*testing.T
	manager *db.Manager
	home    string
	notices []string
}

// newSite takes connections in the form ID=TEXT.
func newSite(t *testing.T, connections ...string) *site {
	for i := range connections {
		connections[i] = "AIRFLOW_CONN_" + connections[i]
	}
	resolver := connection.NewResolver(new(secret.Masker), connection.Environment(connections))
	s := &site{T: t, home: t.TempDir()}
	driver := NewDriver(Options{Home: s.home, Connections: resolver, Files: storage.NewClient(resolver)})
	s.manager = db.NewManager(resolver, map[string]database.Driver{"duckdb": driver, awsType: driver})
	t.Cleanup(func() {
		if err := s.manager.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// outcome returns a script's rows as JSON, or its error.
func (s *site) outcome(connID string, script sqlbuild.SQL) string {
	notify := func(notice string) { s.notices = append(s.notices, notice) }
	session, err := s.manager.Open(s.Context(), db.Request{ConnID: connID, Scratch: s.TempDir(), Notify: notify})
	if err != nil {
		return err.Error()
	}
	rows, err := session.Execute(s.Context(), sqlbuild.Script{SQL: script})
	if err = errors.Join(err, session.Close()); err != nil {
		return err.Error()
	}
	return string(dag.AppendJSON(nil, rows))
}

func (s *site) expect(connID, script string, parts ...string) string {
	s.Helper()
	got := s.outcome(connID, sqlbuild.Text(script))
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.Errorf("%s on %s gives\n%s\nwhich lacks %q", script, connID, got, part)
		}
	}
	return got
}

// repository serves extensions by name, and returns the settings that make it the only source.
func repository(t *testing.T, extensions map[string][]byte) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		extension, found := extensions[strings.TrimSuffix(path.Base(r.URL.Path), ".duckdb_extension.gz")]
		if !found {
			http.NotFound(w, r)
			return
		}
		packer := gzip.NewWriter(w)
		_, _ = packer.Write(extension)
		_ = packer.Close()
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf(`"settings": {"custom_extension_repository": %[1]q, "autoinstall_extension_repository": %[1]q, "allow_unsigned_extensions": true}`, server.URL)
}

// buildExtension compiles an extension that does nothing.
func buildExtension(t *testing.T, name string) []byte {
	library := filepath.Join(t.TempDir(), name)
	compiler := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", library, "-xc", "-")
	compiler.Stdin = strings.NewReader(`
		struct access { void *set_error, *get_database; void *(*get_api)(void *, const char *); };
		_Bool ` + name + `_init_c_api(void *info, struct access *access) { return access->get_api(info, "v1.2.0"); }`)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	code, err := os.ReadFile(library)
	if err != nil {
		t.Fatal(err)
	}
	const fieldSize, signatureSize = 32, 256
	platform := strings.Replace(runtime.GOOS, "darwin", "osx", 1) + "_" + runtime.GOARCH
	for _, field := range []string{"", "", "", "C_STRUCT", "v1", "v1.2.0", platform, "4"} {
		code = append(append(code, field...), make([]byte, fieldSize-len(field))...)
	}
	return append(code, bytes.Repeat([]byte{0}, signatureSize)...)
}

const loadedTiny = "SELECT install_path FROM duckdb_extensions() WHERE extension_name = 'tiny' AND loaded"

func TestExtensionsInstallWhateverHOMEIs(t *testing.T) {
	settings := repository(t, map[string][]byte{"tiny": buildExtension(t, "tiny")})
	usable := t.TempDir()
	for _, userHome := range []string{usable, filepath.Join(usable, "missing"), ""} {
		t.Setenv("HOME", userHome)
		chosen := filepath.Join(t.TempDir(), "it's", "new")
		s := newSite(t,
			`INSTALLS={"conn_type": "duckdb", "extra": {"extensions": ["tiny"], "autoinstall_extensions": true, `+settings+`}}`,
			`LOADS={"conn_type": "duckdb", "extra": {"extensions": "tiny", `+settings+`}}`,
			`CHOOSES={"conn_type": "duckdb", "extra": {"extensions": ["tiny"], "autoinstall_extensions": true, "extension_directory": "`+chosen+`", `+settings+`}}`)
		folder := filepath.Join(s.home, "extensions")
		if userHome == usable {
			folder = filepath.Join(usable, ".duckdb", "extensions")
		}
		s.expect("loads", "SELECT 1", "autoinstall_extensions", folder)
		s.expect("installs", loadedTiny, `"install_path":"`+folder)
		s.expect("loads", loadedTiny, `"install_path":"`+folder)
		s.expect("chooses", loadedTiny, `"install_path":"`+chosen)
	}
}

func TestMissingExtensionSaysHowToInstallIt(t *testing.T) {
	t.Setenv("HOME", "")
	for _, install := range []string{"true", "false"} {
		keys := `"autoinstall_extensions": ` + install + ", " + repository(t, nil)
		s := newSite(t,
			`PLAIN={"conn_type": "duckdb", "extra": {`+keys+`}}`,
			`NAMED={"conn_type": "duckdb", "extra": {"extensions": ["spatial"], `+keys+`}}`,
			`CLOUD={"conn_type": "duckdb", "password": "t0ken", "extra": {`+keys+`}}`)
		for _, test := range [][3]string{
			{"named", "SELECT 1", "spatial"},
			{"plain", "SELECT '127.0.0.1'::INET", "inet"},
			{"plain", "SELECT st_point(1, 2)", "spatial"},
			{"plain", "FROM read_xlsx('a.xlsx')", "excel"},
			{"plain", "LOAD fts", "fts"},
			{"plain", "INSTALL fts", "fts"},
			{"plain", "ATTACH 'md:x?token=t0ken'", "motherduck"},
			{"cloud", "SELECT 1", "motherduck"},
		} {
			s.expect(test[0], test[1], "offline", test[2]+".duckdb_extension.gz", filepath.Join(s.home, "extensions", edition.Version))
		}
	}
}

func TestExtensionsInAReadOnlyHOMEAreFound(t *testing.T) {
	userHome := t.TempDir()
	t.Setenv("HOME", userHome)
	s := newSite(t, `A={"conn_type": "duckdb", "extra": {"extensions": "tiny", "autoinstall_extensions": true, `+
		repository(t, map[string][]byte{"tiny": buildExtension(t, "tiny")})+`}}`)
	for _, mode := range []os.FileMode{0o700, 0o500, 0o700} {
		if err := os.Chmod(userHome, mode); err != nil {
			t.Fatal(err)
		}
		s.expect("a", loadedTiny, `"install_path":"`+userHome)
	}
}
