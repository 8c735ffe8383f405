package notify

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestSlackMessagesFitAndNameEveryTask(t *testing.T) {
	for _, filler := range []string{"x", "é", "line\n", "<"} {
		m := &message{Summary: "d failed: run r", Link: "http://localhost/dags/d/runs/r", FailedCount: 25}
		for i := range mostTasks {
			m.FailedTasks = append(m.FailedTasks, failedTask{
				name: fmt.Sprint("task_", i), Error: strings.Repeat(filler, longestError), Log: strings.Repeat(filler, 5000) + "last words",
			})
		}
		encoded, _ := json.Marshal(slackMessage(m))
		text := string(encoded)
		if len(text) >= 8000 || strings.Count(text, "Task task_") != mostTasks || strings.Count(text, "last words") != mostTasks ||
			!strings.Contains(text, "15 more failed") || !strings.Contains(text, m.Link+"|Open the run") {
			t.Errorf("with %q the message has %d bytes: %s", filler, len(text), text)
		}
	}
}
