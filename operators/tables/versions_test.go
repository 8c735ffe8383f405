package tables_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/operators/tables"
)

// csvOf makes a load of some lines under a header.
func (w warehouse) csvOf(output tables.Output, header string, lines []string) *tables.Load {
	file := filepath.Join(w.TempDir(), "rows.csv")
	w.must(os.WriteFile(file, []byte(header+"\n"+strings.Join(append(lines, ""), "\n")), 0o600))
	output.ConnID = "db"
	return &tables.Load{Paths: []dag.Path{{URL: file}}, Output: output}
}

func day(n int) time.Time { return time.Date(2026, 1, 1+n, 0, 0, 0, 0, time.UTC) }

// versionsOf is the model of a history: what follows from each day's last snapshot.
func versionsOf(snapshots []map[int]string) (rows []string) {
	for id := range 5 {
		from := 0
		for n, snapshot := range snapshots {
			value, exists := snapshot[id]
			if n > 0 {
				if before, existed := snapshots[n-1][id]; !existed || before != value {
					from = n
				}
			}
			to := "null"
			if n+1 < len(snapshots) {
				if next, stays := snapshots[n+1][id]; stays && next == value {
					continue
				}
				to = "'" + day(n+1).Format(time.RFC3339) + "'"
			}
			if value = "'" + value + "'"; value == "''" {
				value = "null"
			}
			if exists {
				rows = append(rows, fmt.Sprintf("[%d,%s,'%s',%s]", id, value, day(from).Format(time.RFC3339), to))
			}
		}
	}
	return rows
}

func TestHistoryIsWhatTheSnapshotsSay(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		for seed := range uint64(2) {
			random, name := rand.New(rand.NewPCG(seed, 1)), fmt.Sprint("history_", seed)
			write := func(snapshot map[int]string, n int) error {
				var lines []string
				for id, value := range snapshot {
					lines = append(lines, fmt.Sprintf("%d,%s", id, value))
				}
				task := w.task()
				task.LogicalDate = day(n)
				_, err := w.csvOf(tables.Output{OutputTable: name, IfExists: "history", Key: []string{"id"}}, "id,tier", lines).Run(w.Context(), task)
				return err
			}
			var snapshots []map[int]string
			for range 12 {
				snapshot := map[int]string{}
				for id := range random.IntN(6) {
					snapshot[id] = []string{"gold", "gold", "tin", ""}[random.IntN(4)]
				}
				if len(snapshots) > 0 && random.IntN(3) == 0 { // The last day is corrected.
					snapshots = snapshots[:len(snapshots)-1]
				}
				snapshots = append(snapshots, snapshot)
				w.must(write(snapshot, len(snapshots)-1))
				repeated := random.IntN(len(snapshots))
				w.must(write(snapshots[repeated], repeated))
				w.expect(name+" ORDER BY id, valid_from", strings.Join(versionsOf(snapshots), ""))
			}
			w.must(write(map[int]string{9: "new"}, 20))
			w.refused(write(map[int]string{8: "late"}, 19), "history only goes forward")
		}
	})
}

func TestHistoryRefusesWhatWouldSpoilIt(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		history := tables.Output{OutputTable: "h", IfExists: "history", Key: []string{"id"}}
		_, err := w.write(history, "id,valid_to\n1,x")
		w.refused(err, "a column valid_to")
		_, err = w.write(history, "id\n1\n1")
		w.refused(err, "is repeated")

		task := w.task()
		_, err = w.csvOf(history, "id", []string{"1"}).Run(w.Context(), task)
		w.must(err)
		task.MapIndex = 1
		_, err = w.csvOf(history, "id", []string{"2"}).Run(w.Context(), task)
		w.refused(err, "another task or item of this run")

		w.execute("CREATE TABLE plain AS SELECT 1 AS id")
		history.OutputTable = "plain"
		_, err = w.write(history, "id\n1")
		w.refused(err, "not the columns valid_from and valid_to")
	})
}

func TestHistoryComparesNestedValuesAndGainsColumns(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		history := tables.Output{OutputTable: "h", IfExists: "history", Key: []string{"id", "n"}, Dedupe: "n"}
		for i, step := range []struct {
			records string
			rows    int64
		}{
			{`{"id":1,"n":1,"o":{"a":[1]}}`, 1}, {`{"id":1,"n":1}` + "\n" + `{"id":1,"n":1,"o":{"a":[1]}}`, 1},
			{`{"id":1,"n":1,"o":{"a":[2]}}`, 2}, {`{"id":1,"n":1,"o":{"a":[2]},"more":true}`, 3},
		} {
			if table, err := w.write(history, step.records); err != nil || table.Rows != step.rows {
				w.Errorf("step %d: got %d rows and %v, want %d", i, table.Rows, err, step.rows)
			}
		}
	})
}

func TestDedupeKeepsTheGreatestAndThenTheLast(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		for seed, mode := range []string{"merge", "ignore"} {
			random, model := rand.New(rand.NewPCG(uint64(seed), 2)), map[int]string{}
			output := tables.Output{OutputTable: "kept_" + mode, IfExists: mode, Key: []string{"ID"}, Dedupe: "Seen"}
			greatest := map[int]int{}
			for batch := range 7 {
				var lines []string
				kept := map[int]string{}
				if mode == "ignore" { // A merge gives the same table however the lines are split.
					clear(greatest)
				}
				for line := range 12 {
					id, seen := random.IntN(4+batch), random.IntN(4)
					text, shown := day(seen).Format(time.DateOnly), "'"+day(seen).Format(time.DateOnly)+"'"
					if seen == 0 {
						text, shown = "", "null"
					}
					if lines = append(lines, fmt.Sprintf("%d,%s,%d", id, text, line)); seen >= greatest[id] {
						greatest[id], kept[id] = seen, fmt.Sprintf("[%d,%s,%d]", id, shown, line)
					}
				}
				if mode == "ignore" {
					maps.Copy(kept, model)
				}
				maps.Copy(model, kept)
				_, err := w.csvOf(output, "id,seen,rowid", lines).Run(w.Context(), w.task())
				w.must(err)
				w.expect(output.OutputTable+" ORDER BY id", strings.Join(slices.Sorted(maps.Values(model)), ""))
			}
			if kind := w.execute("SELECT seen FROM " + output.OutputTable).Columns[0].Type; kind != "DATE" {
				w.Errorf("the dates became %s", kind)
			}
			output.Dedupe = "sean"
			_, err := w.write(output, "id,seen\n1,")
			w.refused(err, `no column "sean", which dedupe names`)
		}
	})
}

func TestAMergeDoesNotCountOrStoreALateVersion(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		output := tables.Output{OutputTable: "late", IfExists: "merge", Key: []string{"a", "b"}, Dedupe: "v"}
		_, err := w.write(output, "a,b,v,note\n1,1,10,old\n1,2,10,old\n2,1,10,old\n2,2,,old")
		w.must(err)
		table, err := w.write(output, `{"a":1,"b":1,"v":9.5,"note":"new"}
{"a":1,"b":2,"v":10,"note":"new"}
{"a":2,"b":1,"note":"new"}
{"a":2,"b":2,"note":"new"}
{"a":3,"b":1,"v":1}`)
		if err != nil || table.Inserted != 1 || table.Updated != 2 {
			w.Errorf("got %+v and %v", table, err)
		}
		w.expect("(SELECT a, b, note FROM late) AS notes ORDER BY a, b", "[1,1,'old'][1,2,'new'][2,1,'old'][2,2,'new'][3,1,null]")
	})
}

func TestALargeMergeKeepsWhatItDoesNotSet(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		if w.kind != "duckdb" {
			return // Only there does size change how a merge is done.
		}
		w.execute(`CREATE TABLE big (id BIGINT PRIMARY KEY, n BIGINT, note VARCHAR DEFAULT 'new');
			INSERT INTO big SELECT range, 1, 'old' FROM range(200000)`)
		small := tables.Database{ConnID: "db", HookParams: new(dag.Object).Set("memory_limit", "80MB").Set("threads", int64(1))}
		result, err := (&tables.Transform{
			Query:  sqlbuild.Text("SELECT range AS id, 2 AS n FROM range(50000, 350000)"),
			Output: tables.Output{Database: small, OutputTable: "big", IfExists: "merge", Key: []string{"id"}},
		}).Run(w.Context(), w.task())
		if table, _ := result.(dag.Table); err != nil || table.Inserted != 150000 || table.Updated != 150000 {
			w.Fatalf("got %+v and %v", result, err)
		}
		w.expect("(SELECT n, note, count(*) FROM big GROUP BY ALL) ORDER BY ALL", "[1,'old',50000][2,'new',150000][2,'old',150000]")
	})
}
