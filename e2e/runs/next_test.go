package runs

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestNextAgreesWithAirflow(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadFile("../../internal/run/timetable/testdata/schedules.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range slices.Collect(strings.Lines(string(cases))) {
		var c struct {
			ID, Now, Suspect string
			Error            bool
			Expected         [][4]string
		}
		var keys map[string]json.RawMessage
		if json.Unmarshal([]byte(line), &c) != nil || json.Unmarshal([]byte(line), &keys) != nil {
			t.Fatalf("cannot read %s", line)
		}
		if c.Suspect != "" || !c.Error && i%9 != 0 {
			continue
		}
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			text := "tasks: {a: {empty: true}}\n"
			for _, key := range []string{"schedule", "timetable", "timezone", "start_date", "end_date", "catchup"} {
				text += fmt.Sprintf("%s: %s\n", key, keys[key])
			}
			next := harness.NewProject(t, "d.yaml", text).Start("next", "d.yaml", "--now", c.Now, "-n", "8", "--json")
			if c.Error {
				next.Expect(2)
				return
			}
			var got [][4]string
			for _, run := range harness.Decode[[]map[string]string](next.Expect(0)) {
				got = append(got, [4]string{run["run_after"], run["logical_date"], run["data_interval_start"], run["data_interval_end"]})
			}
			if !slices.Equal(got, c.Expected) {
				t.Errorf("got %v for %s", got, line)
			}
		})
	}
}
