package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/run/plan"
)

func TestSelectors(t *testing.T) {
	d := &model.DAG{Tasks: []*model.Task{
		{ID: "a", Tags: []string{"raw"}},
		{ID: "g.b", Upstream: []string{"a"}},
		{ID: "g.c", Upstream: []string{"g.b"}},
		{ID: "d", Upstream: []string{"g.c"}},
		{ID: "e", Upstream: []string{"a"}},
	}}
	g := plan.NewGraph(d)
	for _, c := range [][3]string{
		{"g.b", "", "[g.b]"}, {"g.c+", "", "[d g.c]"}, {"+g.b", "", "[a g.b]"}, {"+g.c+", "", "[a d g.b g.c]"},
		{"g", "", "[g.b g.c]"}, {"*.c, e", "", "[e g.c]"}, {"tag:raw+", "g+", "[a e]"}, {"", "+g", "[d e]"},
		{"x", "", `there is no task "x"`}, {"[", "", "not a valid glob"}, {"a", "tag:r*", "nothing to run"},
	} {
		chosen, err := g.Choose(strings.Fields(c[0]), strings.Fields(c[1]))
		if got := fmt.Sprint(slices.Sorted(maps.Keys(chosen)), err); !strings.Contains(got, c[2]) {
			t.Errorf("%q less %q gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
	if last := g.Limit(d, map[string]bool{"a": true, "d": true}).Tasks[1]; !slices.Equal(last.Upstream, []string{"a"}) {
		t.Errorf("d waits for %v, want a", last.Upstream)
	}
}
