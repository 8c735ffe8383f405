package deps_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pintail-data/pintail/internal/frontend/dbt/deps"
)

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func TestPackagesComeFromFoldersGitAndTheHub(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/acme/tools.json" {
			var versions []string
			for _, version := range []string{"1.2.0", "1.10.0", "1.11.0-rc1", "2.0.0"} {
				versions = append(versions, fmt.Sprintf(`%q: {"downloads": {"tarball": "http://%s/%[1]s"}}`, version, r.Host))
			}
			fmt.Fprintf(w, `{"versions": {%s}}`, strings.Join(versions, ","))
			return
		}
		zipped := gzip.NewWriter(w)
		archive := tar.NewWriter(zipped)
		if err := errors.Join(archive.AddFS(fstest.MapFS{"top/dbt_project.yml": file("name: tools # " + r.URL.Path)}), archive.Close(), zipped.Close()); err != nil {
			t.Error(err)
		}
	}))
	defer hub.Close()
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"dbt_project.yml":      file("name: root"),
		"packages.yml":         file("packages: [{local: near}, {git: " + dir + "/far, revision: v1}]"),
		"near/dbt_project.yml": file("name: near"),
		"near/packages.yml":    file(`packages: [{package: acme/tools, version: [">=1.0.0", "<2.0.0"]}]`),
		"far/dbt_project.yml":  file("name: far"),
	})
	git := exec.Command("sh", "-ec", "git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm first; git tag v1")
	git.Dir = dir + "/far"
	var installed []string
	installer := deps.Installer{Hub: hub.URL, Installed: func(name, version string) { installed = append(installed, name+" "+version) }}
	if err = errors.Join(err, git.Run(), installer.Install(t.Context(), dir)); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(installed, ", "); got != "near near, far v1, tools 1.10.0" {
		t.Errorf("installed %s", got)
	}
	for name, want := range map[string]string{"near": "name: near", "far": "name: far", "tools": "name: tools # /1.10.0"} {
		if got, err := os.ReadFile(path.Join(dir, "dbt_packages", name, "dbt_project.yml")); string(got) != want {
			t.Errorf("%s has %q (%v)", name, got, err)
		}
	}
}
