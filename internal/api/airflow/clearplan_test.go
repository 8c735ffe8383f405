package airflow_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

type listedTask struct {
	TaskID    string `json:"task_id"`
	MapIndex  int    `json:"map_index"`
	TryNumber int    `json:"try_number"`
	State     string
	Reason    string
	Error     string
}

func listedIn(body string) map[string]listedTask {
	var answer struct {
		Instances []listedTask `json:"task_instances"`
	}
	if err := json.Unmarshal([]byte(body), &answer); err != nil {
		panic(err)
	}
	listed := map[string]listedTask{}
	for _, task := range answer.Instances {
		listed[fmt.Sprintf("%s[%d]", task.TaskID, task.MapIndex)] = task
	}
	return listed
}

// A randomDAG has tasks t0, t1 and so on. Each fails while a file of its name says so.
type randomDAG struct {
	random *rand.Rand
	lines  []string
	// readers maps a task to those that read its table.
	readers map[string][]string
	tables  []string
	// plain says that every task runs if all before it succeed.
	plain bool
}

func (d *randomDAG) grow(s *site) {
	id := fmt.Sprint("t", len(d.lines))
	s.write(id, "")
	query := "SELECT 1 FROM read_text('" + id + "') WHERE CASE WHEN size > 0 THEN error('told to fail') ELSE true END"
	var after []string
	for other := range len(d.lines) {
		if d.random.IntN(5) == 0 {
			after = append(after, fmt.Sprint("t", other))
		}
	}
	keys := "depends_on: [" + strings.Join(after, ", ") + "]"
	switch kind := d.random.IntN(10); {
	case kind == 0:
		keys += ", teardown: true"
	case kind == 1:
		keys += ", trigger_rule: all_done"
	case kind == 2 && !d.plain:
		keys += ", trigger_rule: " + []string{"one_failed", "all_failed", "one_success", "none_failed", "none_skipped"}[d.random.IntN(5)]
	default:
		for _, table := range d.tables {
			if d.random.IntN(3) == 0 {
				query += " UNION FROM {{ ref('" + table + "') }}"
				d.readers[table] = append(d.readers[table], id)
			}
		}
		if kind == 3 {
			keys += ", expand: [1, 2]"
		} else {
			d.tables = append(d.tables, id)
		}
	}
	d.lines = append(d.lines, fmt.Sprintf("  %s: {transform: %q, %s}\n", id, query, keys))
}

func (d *randomDAG) text() string { return "tasks:\n" + strings.Join(d.lines, "") }

// breakSome has each task fail with the given chance, and reports whether any will.
func (d *randomDAG) breakSome(s *site, chance float64) (broken bool) {
	for i := range d.lines {
		text := ""
		if d.random.Float64() < chance {
			text, broken = "fail", true
		}
		s.write(fmt.Sprint("t", i), text)
	}
	return broken
}

// randomClear gives a request that lacks only dry_run and its last brace.
func (d *randomDAG) randomClear(run string, latest bool) string {
	flip := func() bool { return d.random.IntN(2) == 0 }
	if d.random.IntN(4) == 0 {
		return fmt.Sprintf(`POST %s/clear {"only_failed": %t, "run_on_latest_version": %t`, run, d.random.IntN(4) > 0, latest)
	}
	return fmt.Sprintf(`POST %s/clearTaskInstances {"dag_run_id": "r", "task_ids": ["t%d"], "only_failed": false, `+
		`"include_upstream": %t, "include_downstream": %t, "run_on_latest_version": %t`,
		strings.TrimSuffix(run, "/dagRuns/r"), d.random.IntN(len(d.lines)), d.random.IntN(4) == 0, flip(), latest)
}

func (s *site) awaitEnd(run string) map[string]listedTask {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(5 * time.Millisecond) {
		if state := pluck(s.call(200, "GET "+run), "state"); state == "success" || state == "failed" {
			return listedIn(s.call(200, "GET "+run+"/taskInstances"))
		}
	}
	s.t.Fatalf("%s did not end", run)
	return nil
}

func TestWhatIsListedIsWhatRuns(t *testing.T) {
	s := openSite(t, "dags/keep.yaml", "tasks: {a: {empty: true}}").schedule()
	for seed := range uint64(6) {
		d := &randomDAG{random: rand.New(rand.NewPCG(seed, 15)), readers: map[string][]string{}, plain: seed%2 == 0}
		for range 7 {
			d.grow(s)
		}
		dagID := fmt.Sprint("d", seed)
		run := "/dags/" + dagID + "/dagRuns/r"
		s.define(dagID, d.text())
		d.breakSome(s, 0.1)
		s.call(200, "POST /dags/"+dagID+`/dagRuns {"logical_date": null, "dag_run_id": "r"}`)
		before := s.awaitEnd(run)
		for round := range 6 {
			latest := round == 3
			if latest {
				d.grow(s)
				s.define(dagID, d.text())
			}
			broken := d.breakSome(s, 0.2*float64(round%2))
			request := d.randomClear(run, latest)
			listed := listedIn(s.call(200, request+`, "dry_run": true}`))
			s.call(200, request+`, "dry_run": false}`)
			after := s.awaitEnd(run)
			for _, fault := range d.compare(listed, before, after, d.plain && !broken) {
				t.Fatalf("seed %d, round %d: %s\n%s\n%slisted: %v\nbefore: %v\nafter: %v", seed, round, fault, request, d.text(), listed, before, after)
			}
			before = after
		}
	}
}

// compare holds a dry run against what then ran. Unless exact, a listed task may have been ruled out on the way.
func (d *randomDAG) compare(listed, before, after map[string]listedTask, exact bool) (faults []string) {
	ids := map[string]bool{}
	for name, task := range listed {
		ids[task.TaskID] = true
		if _, exists := after[name]; !exists && exact && after[task.TaskID+"[0]"].TryNumber == 0 {
			faults = append(faults, name+" is listed, and not in the run")
		}
	}
	for name, task := range after {
		_, isListed := listed[name]
		_, isWhole := listed[task.TaskID+"[-1]"] // Its items were not known yet.
		ran := task.TryNumber > before[name].TryNumber && (task.State == "success" || task.State == "failed")
		switch {
		case ran && !isListed && !isWhole:
			faults = append(faults, name+" ran, and was not listed")
		case isListed && !ran && (exact || task.State != "skipped" && task.State != "upstream_failed"):
			faults = append(faults, name+" was listed, and did not run")
		case ran && task.State == "failed" && !strings.Contains(task.Error, "told to fail"):
			faults = append(faults, name+" lacked an input: "+task.Error)
		case listed[name].Reason == "input" && !slices.ContainsFunc(d.readers[task.TaskID], func(id string) bool { return ids[id] }):
			faults = append(faults, name+" was remade, though nothing reads it")
		}
	}
	return faults
}
