package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// TestNoRunSucceedsWithWrongData runs small projects whose inputs invite a wrong result.
func TestNoRunSucceedsWithWrongData(t *testing.T) {
	t.Parallel()
	samples, err := os.ReadDir("testdata/faults")
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range samples {
		t.Run(sample.Name(), func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			var expected struct {
				Commands [][]string
				Query    string
				Rows     [][]any
				// OrError is a word of an error that is as good as the rows.
				OrError string `json:"or_an_error_naming"`
			}
			err := os.CopyFS(p.dir, os.DirFS(filepath.Join("testdata/faults", sample.Name())))
			if err := errors.Join(err, json.Unmarshal([]byte(p.read("expected.json")), &expected)); err != nil {
				t.Fatal(err)
			}
			for _, args := range expected.Commands {
				if c := p.start(args...); c.Wait() != nil {
					said := strings.ReplaceAll(c.stdout.String()+c.stderr.String(), p.dir, "")
					if expected.OrError == "" || !strings.Contains(strings.ToLower(said), expected.OrError) {
						t.Errorf("%s failed:\n%s", args, said)
					}
					return
				}
			}
			rows := decode[[]struct{ Cells []any }](p.start("query", "--json", "SELECT json_array(*COLUMNS(*)) AS cells FROM ("+expected.Query+")").expect(0))
			var got [][]any
			for _, row := range rows {
				got = append(got, row.Cells)
			}
			if !reflect.DeepEqual(got, expected.Rows) {
				t.Errorf("%s gives %v, want %v", expected.Query, got, expected.Rows)
			}
		})
	}
}
