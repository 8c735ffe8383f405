package render

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

type airflowCase struct {
	ID, Template, Expected, Suspect string
	Error                           bool
	Context                         struct {
		DAGID                  string    `json:"dag_id"`
		TaskID                 string    `json:"task_id"`
		RunID                  string    `json:"run_id"`
		LogicalDate            time.Time `json:"logical_date"`
		Start                  time.Time `json:"data_interval_start"`
		End                    time.Time `json:"data_interval_end"`
		RunAfter               time.Time `json:"run_after"`
		Params, Conf           json.RawMessage
		Variables, Connections map[string]string
	}
}

func (c airflowCase) context() *Context {
	given := c.Context
	var environ []string
	for prefix, entries := range map[string]map[string]string{"AIRFLOW_VAR_": given.Variables, "AIRFLOW_CONN_": given.Connections} {
		for key, value := range entries {
			environ = append(environ, prefix+strings.ToUpper(key)+"="+value)
		}
	}
	return &Context{
		DAG: &model.DAG{ID: given.DAGID}, Task: &model.Task{ID: given.TaskID}, RunID: given.RunID,
		LogicalDate: given.LogicalDate, DataIntervalStart: given.Start, DataIntervalEnd: given.End, RunAfter: given.RunAfter,
		TryNumber: 1, MapIndex: -1, Params: object(string(given.Params)), Conf: object(string(given.Conf)),
		Connections: connection.NewResolver(&secret.Masker{}, connection.Environment(environ)),
	}
}

// object parses JSON, and gives nil for anything but an object.
func object(text string) *dag.Object {
	value, _ := dag.ParseJSON([]byte(text))
	parsed, _ := value.(*dag.Object)
	return parsed
}

func TestAgreesWithAirflow(t *testing.T) {
	data, err := os.ReadFile("testdata/templates.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c airflowCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if c.Suspect != "" {
			continue
		}
		got, err := renderText(t, c.Template, c.context())
		if got != c.Expected || (err != nil) != c.Error {
			t.Errorf("%s: %s gave %q, %v; want %q", c.ID, c.Template, got, err, c.Expected)
		}
	}
}
