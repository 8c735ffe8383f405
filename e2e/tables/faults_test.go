package tables

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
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
			p := harness.NewProject(t)
			var expected struct {
				Commands [][]string
				Query    string
				Rows     [][]any
				// OrError is a word of an error that is as good as the rows.
				OrError string `json:"or_an_error_naming"`
			}
			err := os.CopyFS(p.Dir, os.DirFS(filepath.Join("testdata/faults", sample.Name())))
			if err := errors.Join(err, json.Unmarshal([]byte(p.Read("expected.json")), &expected)); err != nil {
				t.Fatal(err)
			}
			for _, args := range expected.Commands {
				if c := p.Start(args...); c.Wait() != nil {
					said := strings.ReplaceAll(c.Stdout.String()+c.Stderr.String(), p.Dir, "")
					if expected.OrError == "" || !strings.Contains(strings.ToLower(said), expected.OrError) {
						t.Errorf("%s failed:\n%s", args, said)
					}
					return
				}
			}
			rows := harness.Decode[[]struct{ Cells []any }](p.Start("query", "--json", "SELECT json_array(*COLUMNS(*)) AS cells FROM ("+expected.Query+")").Expect(0))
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
