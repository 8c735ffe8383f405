package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var dags = map[string]string{
	"shell": `schedule: 3s
tasks:
  talk: {bash: seq 200, outlets: talk}
  each: {bash: "echo {{ item }} {{ ref('talk') }}", expand: [a, b, c]}
`,
	"follower": `schedule: {assets: [talk]}
tasks:
  note: {empty: true}
`,
	"tables": `schedule: 10s
tasks:
  orders: {load: orders.csv}
  totals: {transform: "SELECT kind, sum(total) AS total FROM {{ ref('orders') }} GROUP BY kind", output_table: totals}
  count: {sql: "SELECT count(*) FROM {{ ref('totals') }}"}
`,
	"trouble": `schedule: 5s
max_active_runs: 3
tasks:
  flaky: {bash: "test {{ ti.try_number }} = 2", retries: 1, retry_delay: 1s}
  broken: {bash: exit 1, retries: 1, retry_delay: 1s}
  slow: {bash: sleep 60, execution_timeout: 1s}
  pause: {wait: {until: 2s}}
  missing: {wait: {path: never.csv}, poke_interval: 1s, timeout: 2s}
`,
	"daily": `schedule: '@daily'
start_date: 2000-01-01
tasks:
  day: {bash: "echo {{ ds }}"}
`,
	"manual": `max_active_runs: 4
tasks:
  say: {bash: "echo {{ run_id }}"}
`,
}

func (s *server) write(name, text string) error {
	return os.WriteFile(filepath.Join(s.project, name), []byte(text), 0o644)
}

func (s *server) writeProject(retention time.Duration) error {
	files, err := fs.Sub(warehouse, "testdata")
	if err != nil {
		return err
	}
	err = errors.Join(os.CopyFS(s.project, files),
		s.write("pintail.yaml", fmt.Sprintf("retention: %.0fs\nretention_runs: 3\n", retention.Seconds())),
		s.write("orders.csv", "kind,total\n"+strings.Repeat("teal,1.5\nmallard,2\n", 500)))
	for id, text := range dags {
		err = errors.Join(err, s.write("dags/"+id+".yaml", text))
	}
	return err
}

// A user does one thing again and again.
type user struct {
	every time.Duration
	act   func(ctx context.Context, turn int) error
}

func (u user) repeat(ctx context.Context) error {
	for turn := 0; ; turn++ {
		if err := u.act(ctx, turn); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(u.every):
		}
	}
}

func (s *server) users() []user {
	return []user{
		{100 * time.Millisecond, s.browse},
		{2 * time.Second, s.trigger},
		{10 * time.Second, s.backfill},
		{10 * time.Second, s.query},
		{2 * time.Second, s.edit},
		{3 * time.Second, s.deliver},
		{time.Second, s.read},
		{0, s.listen(time.Second)},
		{0, s.listen(time.Minute)},
	}
}

func (s *server) browse(ctx context.Context, turn int) error {
	pages := []string{
		"v2/dags", "v2/dags/~/dagRuns?order_by=-start_date", "v2/dags/shell/dagRuns/~/taskInstances", "v2/importErrors",
		"v2/assets/events", "v2/backfills?dag_id=daily", "v2/pools", "pintail/dags", "pintail/runs", "pintail/dags/trouble/history",
		"pintail/dags/tables/definition", "pintail/dags/shell/source", "pintail/assets/lineage", "pintail/audit",
		"pintail/dags/shop/definition",
	}
	_, err := s.call(ctx, "GET /api/"+pages[turn%len(pages)], "")
	return err
}

// trigger starts a run, and looks at the one before it.
func (s *server) trigger(ctx context.Context, turn int) error {
	_, err := s.call(ctx, "POST /api/v2/dags/manual/dagRuns", fmt.Sprintf(`{"logical_date": null, "dag_run_id": "r%d"}`, turn))
	if err != nil || turn == 0 {
		return err
	}
	run := fmt.Sprint("GET /api/pintail/dags/manual/runs/r", turn-1)
	text, err := s.call(ctx, run+"/tasks/say", "")
	if err == nil && strings.Contains(string(text), `"success"`) {
		_, err = s.call(ctx, run+"/tasks/say/tries/1/log", "")
	}
	return err
}

func (s *server) backfill(ctx context.Context, turn int) error {
	const days = 5
	from := time.Date(2000, 1, 1+days*(turn%1000), 0, 0, 0, 0, time.UTC)
	_, err := s.call(ctx, "POST /api/v2/backfills", fmt.Sprintf(`{"dag_id": "daily", "from_date": %q, "to_date": %q}`,
		from.Format(time.RFC3339), from.AddDate(0, 0, days-1).Format(time.RFC3339)))
	return err
}

func (s *server) query(ctx context.Context, turn int) error {
	_, err := s.call(ctx, "POST /api/pintail/query", fmt.Sprintf(`{"sql": "SELECT range + %d FROM range(5000)"}`, turn))
	return err
}

// edit gives a scheduled DAG a new definition or breaks it, and replaces another with one of a new name.
func (s *server) edit(_ context.Context, turn int) error {
	const taskIDs = 7 // Retention keeps a run for each id that a DAG ever had.
	text := fmt.Sprintf("schedule: 2s\ntasks:\n  t%d: {bash: \"echo {{ %d + 1 }}\"}\n", turn%taskIDs, turn)
	if turn%5 == 4 {
		text += "  : ["
	}
	return errors.Join(s.write("dags/edited.yaml", text),
		s.write(fmt.Sprintf("dags/passing%d.yaml", turn), dags["manual"]),
		os.RemoveAll(filepath.Join(s.project, fmt.Sprintf("dags/passing%d.yaml", turn-1))))
}

// listen reads the event stream for a while, and hangs up.
func (s *server) listen(length time.Duration) func(context.Context, int) error {
	return func(ctx context.Context, _ int) error {
		ctx, cancel := context.WithTimeout(ctx, length)
		defer cancel()
		if _, err := s.call(ctx, "GET /api/pintail/events", ""); ctx.Err() == nil {
			return errors.Join(errors.New("the event stream ended"), err)
		}
		return nil
	}
}
