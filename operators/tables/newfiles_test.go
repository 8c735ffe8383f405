package tables_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/operators/tables"
)

func onlyNew(path, table string) *tables.Load {
	return &tables.Load{Paths: []dag.Path{{URL: path}}, Only: "new", Output: tables.Output{Database: tables.Database{ConnID: "db"}, OutputTable: table}}
}

// put writes a file whose column n has some numbers, and gives it a time of its own.
func (w warehouse) put(file string, from, count int) {
	query := fmt.Sprintf("SELECT range AS n FROM range(%d, %d)", from, from+count)
	memory := tables.Database{ConnID: "memory"}
	_, err := (&tables.Export{Rows: sqlbuild.Text(query), Database: memory, To: dag.Path{URL: file}}).Run(w.Context(), w.task())
	w.must(err)
	w.must(os.Chtimes(file, day(from), day(from)))
}

func TestOnlyNewHasTheLastRowsOfEveryFileThatItSaw(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		for seed, format := range []string{"csv", "ndjson", "json", "parquet", "xlsx"} {
			random, dir := rand.New(rand.NewPCG(uint64(seed), 3)), w.TempDir()
			load := onlyNew(dir, "raw.files_"+format)
			name := map[bool]string{true: `"` + load.OutputTable + `"`, false: load.OutputTable}[w.kind == "sqlite"]
			onDisk, model := map[string]string{}, map[string]string{}
			for step := 1; step <= 10; step++ {
				task := w.task()
				// The first file stays, so that a new table always has one.
				file := filepath.Join(dir, fmt.Sprint(min(step-1, 1+random.IntN(3)), ".", format))
				switch choice := random.IntN(8); {
				case step == 1 || choice < 5:
					count := max(random.IntN(3), 2-step)
					w.put(file, 100+step*10, count)
					onDisk[file] = ""
					for n := range count {
						onDisk[file] += fmt.Sprintf("[%d,'%s']", 100+step*10+n, file)
					}
				case choice == 5:
					w.must(os.RemoveAll(file))
					delete(onDisk, file)
				case choice == 6:
					w.execute("DROP TABLE " + name)
					clear(model)
				default:
					task.FullRefresh = true
					clear(model)
				}
				maps.Copy(model, onDisk)
				for range 2 { // The second is a retry.
					_, err := load.Run(w.Context(), task)
					w.must(err)
				}
				w.expect("(SELECT n, _file FROM "+name+") AS t ORDER BY n", strings.Join(slices.Sorted(maps.Values(model)), ""))
			}
		}
	})
}

func TestOnlyNewOpensNoFileThatItHasSeen(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		dir := w.TempDir()
		write := func(name, content string, n int) {
			w.must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
			w.must(os.Chtimes(filepath.Join(dir, name), day(n), day(n)))
		}
		load := onlyNew(filepath.Join(dir, "*.csv"), "t")
		load.IfExists, load.Key = "merge", []string{"id"}
		load.Checks = &tables.Checks{Columns: map[string]tables.ColumnChecks{"id": {NotNull: true, Description: "Its id"}}}
		run := func() error { _, err := load.Run(w.Context(), w.task()); return err }

		write("a.csv", "id,n\n1,1\n2,1\n", 1)
		var together sync.WaitGroup
		for range 3 {
			together.Go(func() {
				if err := run(); err != nil {
					w.Error(err)
				}
			})
		}
		together.Wait()
		write("a.csv", "id,n\n7,7\n8,7\n", 1) // With its size and time kept, only opening it would tell.
		write("b.csv", "id,n\n2,2\n,2\n", 1)
		w.refused(run(), "NULL in its key")
		write("b.csv", "id,n\n2,2\n3,2\n", 1) // The failure must not have put it on record.
		w.must(run())
		w.expect("(SELECT id, n FROM t) AS t ORDER BY id", "[1,1][2,2][3,2]")

		write("b.csv", "id,n,more\n2,2.5,x\n", 2)
		w.must(run())
		w.expect("(SELECT id, n, more FROM t) AS t ORDER BY id", "[1,1.0,null][2,2.5,'x']")

		write("c.csv", "id,_file\n5,x\n", 2)
		w.refused(run(), "a file has a column _file")

		w.execute("CREATE TABLE earlier AS SELECT 1 AS id")
		_, err := onlyNew(filepath.Join(dir, "a.csv"), "earlier").Run(w.Context(), w.task())
		w.refused(err, "--full-refresh")
	})
}
