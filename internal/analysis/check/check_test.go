package check

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func TestLintFindsUndefinedNamesAndParams(t *testing.T) {
	script := model.Template{Source: "{{ ds }} {{ params.size }} {{ params.sise }} {{ run_idd }}", At: dag.Position{File: "d.yaml", Line: 1, Column: 1}}
	d := &model.DAG{Params: []model.Param{{Name: "size"}}, Tasks: []*model.Task{{Args: []model.Arg{{Key: "bash", Value: script}}}}}
	if got := lint(d); len(got) != 2 || !strings.Contains(got[0].Message, `"size"`) || !strings.Contains(got[1].Message, `"run_id"`) {
		t.Errorf("got %v", got)
	}
}

func TestPoolsThatCouldNeverBeHad(t *testing.T) {
	d := &model.DAG{Pools: map[string]int{"own": 1}, Tasks: []*model.Task{
		{ID: "fits", Pool: "api", PoolSlots: 2}, {ID: "large", Pool: "api", PoolSlots: 3}, {ID: "plain", PoolSlots: 9},
		{ID: "typo", Pool: "apj", PoolSlots: 1}, {ID: "again", Pool: "apj", PoolSlots: 1}, {ID: "limited", Pool: "own", PoolSlots: 1},
	}}
	got := Pools(d, map[string]int{"api": 2})
	if len(got) != 2 || !strings.HasPrefix(got[0].Message, "large has pool_slots 3") || !strings.Contains(got[1].Message, `did you mean "api"`) {
		t.Errorf("got %v", got)
	}
}
