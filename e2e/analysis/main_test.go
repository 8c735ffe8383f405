// Package analysis tests what check and lineage know before anything runs.
package analysis

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func newProject(t *testing.T, files ...string) *harness.Project {
	t.Helper()
	harness.SQLiteOnly(t, "check and lineage do not use the store")
	t.Parallel()
	return harness.NewProject(t, append([]string{"pintail.yaml", ""}, files...)...)
}

// decode reads the JSON that a command prints.
func decode(p *harness.Project, into any, status int, args ...string) {
	p.T.Helper()
	text := p.Start(append(args, "--json")...).Expect(status).Stdout.String()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		p.T.Fatalf("%v in %s", err, text)
	}
}

// expectCheck wants problems at just these places, and just these tasks unchecked.
func expectCheck(p *harness.Project, places, unchecked string) {
	p.T.Helper()
	var verdicts []struct {
		Problems []struct {
			File, Message string
			Line, Column  int
		}
		Unchecked []struct {
			Task   string `json:"task_id"`
			Reason string
		}
	}
	decode(p, &verdicts, min(len(places), 2), "check")
	var gotPlaces, gotTasks []string
	for _, verdict := range verdicts {
		for _, problem := range verdict.Problems {
			gotPlaces = append(gotPlaces, fmt.Sprintf("%s:%d:%d", problem.File, problem.Line, problem.Column))
		}
		for _, u := range verdict.Unchecked {
			gotTasks = append(gotTasks, u.Task)
		}
	}
	slices.Sort(gotPlaces)
	slices.Sort(gotTasks)
	if strings.Join(gotPlaces, " ") != places || strings.Join(gotTasks, " ") != unchecked {
		p.T.Errorf("got problems at %v and %v unchecked; want %q and %q\n%+v", gotPlaces, gotTasks, places, unchecked, verdicts)
	}
}

// lineage gives each edge as from>to.
func lineage(p *harness.Project, args ...string) (edges []string) {
	p.T.Helper()
	type end struct{ Table, Column string }
	var found []struct {
		From, To end
		Kind     string
	}
	decode(p, &found, 0, append([]string{"lineage"}, args...)...)
	for _, e := range found {
		if (e.Kind == "rows") != (e.To.Column == "") {
			p.T.Errorf("%+v has the wrong kind", e)
		}
		edges = append(edges, strings.TrimSuffix(e.From.Table+"."+e.From.Column, ".")+">"+strings.TrimSuffix(e.To.Table+"."+e.To.Column, "."))
	}
	slices.Sort(edges)
	return edges
}
