package yaml

import (
	"fmt"
	"slices"
)

// airflowHint says what to write for a key that comes from an Airflow habit.
// It is empty for any other key.
func airflowHint(key string, valid []string) string {
	if ours := renamed(key); slices.Contains(valid, ours) {
		return fmt.Sprintf("; here it is called %q", ours)
	}
	switch key {
	case "operator", "task_type":
		return `; a task names its operator with a key, as in "bash: echo hello"`
	case "task_id", "group_id":
		return "; a task's or group's id is its key under tasks"
	case "owner", "provide_context", "do_xcom_push":
		return "; it is not needed here, so remove it"
	case "email", "email_on_failure", "email_on_retry", "on_failure_callback", "on_success_callback":
		return "; notifications are on_failure and on_success, at the top of the file"
	case "start_date", "end_date", "catchup", "schedule", "params":
		return "; it belongs at the top of the file"
	}
	return ""
}

func renamed(key string) string {
	switch key {
	case "schedule_interval":
		return "schedule"
	case "is_paused_upon_creation":
		return "paused"
	case "concurrency":
		return "max_active_tasks"
	case "bash_command":
		return "bash"
	case "python_callable":
		return "python"
	case "dependencies", "upstream", "depends", "needs":
		return "depends_on"
	case "timeout":
		return "execution_timeout"
	}
	return ""
}
