package tables_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/db/sqlbuild"
	"github.com/pintail-data/pintail/operators/tables"
)

var seeds = flag.Uint64("seeds", 8, "how many sets of rows to load in random batches")

// A column's values are drawn from one list. The first is its first value in the
// table, since a column of numbers does not become text later.
func csvColumns() [][]string {
	return [][]string{
		{"1", "-20", "5000000000", "NA"},
		{"10", "7", "10.5", "0.001", "1.5e-3", "N/A"},
		{"true", "false", "TRUE"},
		{"2026-01-02", "2026-03-04", "2026-01-02 03:04:05", "2026-01-02T03:04:05.678"},
		{"2026-01-02T03:04:05Z", "2026-01-02T03:04:05.123456+02:00"},
		{"A1", "1.50", "007", "12", "TRUE", "03/04/2026", "NA"},
	}
}

func jsonColumns() [][]string {
	return [][]string{
		{"1", "-20", "10.5", "5000000000"},
		{"true", "false"},
		{`"2026-01-02"`, `"2026-01-02T03:04:05.678"`},
		{`"A1"`, `"1.50"`, `"2026-01-02T03:04:05Z"`, "12"},
		{"[]", "[1]", "[2.5, null]"},
		{`["2026-01-02"]`, `["2026-01-02T03:04:05.678"]`},
		{`{"a": null}`, `{"a": 1}`, `{"a": 1.5, "b": "x"}`, `{"a": 2, "b": null, "c": {"d": [1]}}`},
		{"[]", `[{"a": 1}]`, `[{"a": 2, "b": true}, {"a": 0.5}]`},
	}
}

// randomRows returns a header, which JSON lacks, and lines.
func randomRows(random *rand.Rand, isJSON bool) (header string, lines []string) {
	const count = 10
	columns, null, format := csvColumns(), "", "%s"
	if isJSON {
		columns, null, format = jsonColumns(), "null", "{%s}"
	}
	names, rows := []string{"id"}, make([][]string, count)
	for id := range rows {
		rows[id] = []string{fmt.Sprint(id)}
	}
	for i, values := range columns {
		names = append(names, fmt.Sprint("c", i))
		start := random.IntN(count / 2)
		for id := range rows {
			value := null
			if id == start {
				value = values[0]
			} else if id > start && random.IntN(4) > 0 {
				value = values[random.IntN(len(values))]
			}
			rows[id] = append(rows[id], value)
		}
	}
	for id, cells := range rows {
		if isJSON {
			for i, cell := range cells {
				cells[i] = fmt.Sprintf("%q: %s", names[i], cell)
			}
			cells = slices.DeleteFunc(cells, func(cell string) bool { return id > 0 && strings.HasSuffix(cell, null) && random.IntN(2) == 0 })
		}
		lines = append(lines, fmt.Sprintf(format, strings.Join(cells, ",")))
	}
	if !isJSON {
		header = strings.Join(names, ",") + "\n"
	}
	return header, lines
}

func TestRandomBatchesEqualOneLoad(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		for seed := range *seeds {
			w.run(fmt.Sprint("seed ", seed), func(w warehouse) { w.compareSplit(seed) })
		}
	})
}

func (w warehouse) compareSplit(seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	header, lines := randomRows(random, seed%2 == 1)
	load := func(output tables.Output, lines []string) {
		batch := header + strings.Join(lines, "\n")
		w.Logf("%s takes\n%s", output.OutputTable, batch)
		if _, err := w.write(output, batch); err != nil {
			w.Fatal(err)
		}
	}
	whole, split := fmt.Sprint("whole", seed), fmt.Sprint("split", seed)
	load(tables.Output{OutputTable: whole}, lines)
	for from, to := 0, 0; from < len(lines); from = to {
		to = min(from+1+random.IntN(4), len(lines))
		output := tables.Output{OutputTable: split, IfExists: []string{"append", "merge", "ignore", "replace_where"}[seed/2%4]}
		if output.IfExists != "append" {
			from = max(from-random.IntN(2), 0) // These modes may be sent a row again.
		}
		switch output.IfExists {
		case "merge", "ignore":
			output.Key = []string{"id"}
		case "replace_where":
			output.Where = sqlbuild.Format("id >= {}", from)
		}
		load(output, lines[from:to])
	}
	describe := func(table string) string {
		return fmt.Sprint(w.execute("SELECT * FROM "+table).Columns, "\n", w.show(table))
	}
	if got, want := describe(split), describe(whole); got != want {
		w.Errorf("in batches the table is\n%s\nand at once\n%s", got, want)
	}
}
