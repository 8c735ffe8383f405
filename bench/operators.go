package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/mail/mailtest"
)

// An operatorCase is one task, timed with $N at 10 against a run of one empty
// task, and at its size against its floor. Its input and floor are scripts.
type operatorCase struct {
	name             string
	size             int
	input, task      string
	floorName, floor string
}

const (
	duckShell = "The `duckdb` shell"
	longRows  = `SELECT i AS id, md5(i::TEXT) AS code, i % 977 AS kind, i / 7 AS share, TIMESTAMP '2020-01-01' + to_seconds(i) AS seen FROM range($N) t(i)`
	wideRows  = `SELECT hash(COLUMNS(*), i) % 9999 FROM range($N) t(i), (PIVOT (SELECT 'c' || n AS name, n FROM range(1000) t(n)) ON name USING first(n))`
	// These scripts make inputs. What they write to each.sh runs before each side.
	aTable    = `duckdb in.duckdb -c "CREATE TABLE t AS ` + longRows + `"`
	manyFiles = `mkdir in; for ((i = 0; i < $N; i++)); do printf 'id,name\n%d,x\n' $i > in/$i.csv; done`
	usedFiles = manyFiles + `; echo cp -rl in floor/in > each.sh`
	onTable   = ", hook_params: {database: in.duckdb}"
)

func copyOf(rows, file string) string { return `duckdb -c "COPY (` + rows + `) TO '` + file + `'"` }

func loadCase(name string, size int, input, path string) operatorCase {
	return operatorCase{name, size, input, "load: '" + path + "', output_table: t", duckShell, `duckdb floor/f.duckdb -c "CREATE TABLE t AS FROM '` + path + `'"`}
}

func exportCase(format string) operatorCase {
	file := "floor/out." + format
	return operatorCase{"$N rows as " + format, 1_000_000, aTable, "export: t, to: " + file + onTable, duckShell, `duckdb in.duckdb -c "COPY t TO '` + file + `'"`}
}

var operatorCases = []operatorCase{
	{"$N lines of output", 5_000_000, "", "bash: seq $N", "Writing them to a file", "seq $N > floor/log"},
	{"a script of $N inserts", 2000, `(echo 'CREATE TABLE t (n INT);'; seq -f 'INSERT INTO t VALUES (%g);' $N) > in.sql`, "sql: in.sql",
		duckShell, "duckdb floor/f.duckdb -c BEGIN -f in.sql -c COMMIT"},
	loadCase("$N rows of 1,000 CSV columns", 5000, copyOf(wideRows, "in.csv"), "in.csv"),
	loadCase("$N rows of 1,000 JSON keys", 2000, copyOf(wideRows, "in.ndjson"), "in.ndjson"),
	loadCase("$N rows of gzipped CSV", 500_000, copyOf(longRows, "in.csv.gz"), "in.csv.gz"),
	loadCase("$N rows of Parquet", 1_000_000, copyOf(longRows, "in.parquet"), "in.parquet"),
	loadCase("$N small CSV files", 2000, manyFiles, "in/*.csv"),
	{"$N rows", 1_000_000, "", `transform: "` + longRows + `", output_table: t`, duckShell, `duckdb floor/f.duckdb -c "CREATE TABLE t AS ` + longRows + `"`},
	{"$N rows from DuckDB", 1_000_000, aTable + `; echo "connections: {app: {conn_type: duckdb, host: in.duckdb}}" > pintail.yaml`, "extract: t, from_conn_id: app",
		duckShell, `duckdb floor/f.duckdb -c "ATTACH 'in.duckdb' AS app (READ_ONLY); CREATE TABLE t AS FROM app.t"`},
	{"a table of $N rows", 1_000_000, aTable, "view: FROM t, output_table: v" + onTable, duckShell, `duckdb in.duckdb -c "CREATE OR REPLACE VIEW v AS FROM t"`},
	{"$N lines attached", 1_000_000, `seq $N > in.txt; echo 'connections: {smtp_default: "$SMTP"}' > pintail.yaml`, "mail: a@example.com, attach: in.txt",
		"`curl`", "base64 in.txt | curl -sf smtp://$MAILHOST --mail-from b@example.com --mail-rcpt a@example.com --crlf -T -"},
	exportCase("csv"), exportCase("parquet"), exportCase("ndjson"),
	{"$N rows", 2_000_000, aTable, "check: t, checks: {columns: {id: {not_null: true, unique: true}, share: {min: 0}}}" + onTable,
		duckShell, `duckdb in.duckdb -c "SELECT count(id), count(DISTINCT id), min(share) FROM t"`},
	{"$N records to a table", 300_000, "", "http: '$URL/$N', output_table: t", "`curl`, then the `duckdb` shell",
		`curl -sfo floor/in.json $URL/$N; duckdb floor/f.duckdb -c "CREATE TABLE t AS FROM 'floor/in.json'"`},
	{"$N records to a file", 1_000_000, "", "http: '$URL/$N', to: floor/out.json", "`curl`, then `sync`", "curl -sfo floor/out.json $URL/$N; sync floor/out.json"},
	{"a result of $N numbers", 100_000, "echo 'def f(): return list(range($N))' > in.py", "python: 'in.py:f'",
		"Python", "python3 -c 'import json; print(json.dumps(list(range($N))))'"},
	{"$N comics", 1000, `printf '%s\n' 'kind: source' 'spec: {name: s, path: cloudquery/xkcd, version: v1.0.6, tables: ["*"], destinations: [d], spec: {base_url: "$URL/$N"}}' --- \
		'kind: destination' 'spec: {name: d, path: cloudquery/sqlite, version: v1.0.0, spec: {connection_string: floor/d.db}}' > in.yml`,
		"sync: in.yml", "`curl`", "curl -sf '$URL/$N/[1-$N]/info.0.json'"},
	{"$N folders", 1000, "", "mkdir: 'floor/{{ item }}', expand: '{{ range($N) | list }}'", "`mkdir` for each", "seq -f floor/%g $N | xargs -n 1 mkdir"},
	{"$N files", 5000, manyFiles, "list: 'in/*.csv'", "`ls -l`", "ls -l in/*.csv"},
	{"$N files", 2000, manyFiles, "copy: in, to: floor/out", "`cp -r`, then `sync`", "cp -r in floor/out; sync -f floor"},
	{"$N files", 2000, usedFiles, "move: 'floor/in/*.csv', to: floor/out/", "`mv`, then `sync`", "mkdir floor/out; mv floor/in/*.csv floor/out; sync -f floor"},
	{"$N files", 5000, usedFiles, "delete: 'floor/in/*.csv'", "`rm`", "rm floor/in/*.csv"},
	{"a glob of $N files", 5000, manyFiles, "wait: {path: 'in/*.csv'}", "`ls -l`", "ls -l in/*.csv"},
	{"$N runs", 1000, "mkdir dags; echo 'tasks: {t: {empty: true}}' > dags/other.yaml", "trigger: other, expand: '{{ range($N) | list }}'",
		"Three durable SQLite commits each", `(echo 'PRAGMA journal_mode=WAL; CREATE TABLE t (n);'; seq -f 'INSERT INTO t VALUES (%g);' $((3 * $N))) | sqlite3 floor/f.db`},
	{"skipping $N tasks", 10_000, `seq -f '  c%g: {empty: true, depends_on: t}' $N >> work.yaml; sed 's/branch: .*/empty: true}/' work.yaml > all.yaml`,
		"branch: c1", "Running them", "pintail run all.yaml"},
	{"$N items", 10_000, "", "empty: true, expand: '{{ range($N) | list }}'", "As many tasks", `(echo tasks:; seq -f '  c%g: {empty: true}' $N) > all.yaml; pintail run all.yaml`},
}

func operatorWorkloads() (all []workload) {
	url := httptest.NewServer(http.HandlerFunc(serveRecords)).URL
	post, err := mailtest.Start(nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range operatorCases {
		c.input, c.floor = strings.ReplaceAll(c.input, "$SMTP", post.URI()), strings.ReplaceAll(c.floor, "$MAILHOST", post.Addr().String())
		small := c
		small.size, small.floorName, small.floor = 10, "A run of one `empty` task", "exec pintail run empty.yaml"
		all = append(all, small.workload(url), c.workload(url))
	}
	return all
}

func (c operatorCase) workload(url string) workload {
	fill := strings.NewReplacer("$N", strconv.Itoa(c.size), "$URL", url).Replace
	key, _, _ := strings.Cut(c.task, ":")
	return workload{fmt.Sprintf("Operator `%s`: %s", key, fill(c.name)), c.floorName, 0, func(dir string) ([]string, []string, error) {
		pintail, err := writeDAG(dir, "work", "tasks:\n  t: {"+fill(c.task)+"}\n")
		return pintail, []string{"bash", "-ec", fill(c.floor)}, errors.Join(err,
			os.WriteFile(filepath.Join(dir, "empty.yaml"), []byte("tasks: {t: {empty: true}}"), 0o644), command(dir, "bash", "-ec", fill(c.input)))
	}}
}

// serveRecords answers /N with that many records, and below it as xkcd would with that many comics.
func serveRecords(w http.ResponseWriter, r *http.Request) {
	steps := strings.Split(r.URL.Path, "/")
	n, _ := strconv.Atoi(steps[1])
	if len(steps) > 2 {
		writeComic(w, steps[2], n)
		return
	}
	const record = `{"id": 12345, "name": "a name", "price": 1.25, "tags": ["a", "b"]}`
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprint(w, "[", strings.Repeat(record+",", n-1), record, "]")
}
