package runs

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestRunsEndAsInAirflow(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadFile("testdata/dagruns.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	exits := map[string]int{"success": 0, "fail": 1, "failed": 1, "skip": 99}
	for line := range strings.Lines(string(cases)) {
		var c struct {
			ID    string
			Tasks []struct {
				ID, Behaviour string
				Upstream      []string
				Rule          string `json:"trigger_rule"`
			}
			Expected struct {
				Run   string
				Tasks map[string]string
			}
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			var lines []string
			for _, task := range c.Tasks {
				lines = append(lines, fmt.Sprintf("  %s: {bash: exit %d, trigger_rule: %s, depends_on: [%s]}\n",
					task.ID, exits[task.Behaviour], task.Rule, strings.Join(task.Upstream, ", ")))
			}
			text := "tasks:\n" + strings.Join(lines, "")
			got := harness.NewProject(t, "d.yaml", text).Run(exits[c.Expected.Run], "run", "d.yaml")
			for id, want := range c.Expected.Tasks {
				if got.Tasks[id].State != want {
					t.Errorf("%s is %s, want %s, in\n%s", id, got.Tasks[id].State, want, text)
				}
			}
		})
	}
}
