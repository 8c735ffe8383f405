package tables_test

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pintail-data/pintail/operators/tables"
)

// A story is batches that are written to one table in turn. A bar parts the files of one batch.
type story struct {
	// only is the kinds of database that it is for, if not all.
	only string
	// setUp is a script in which @ is the table.
	setUp        string
	mode, policy string
	batches      []string
	// fails is part of the last batch's error, and change is part of the change that it reports.
	fails, change string
	want          string
}

func (w warehouse) tell(stories map[string]story) {
	for name, s := range stories {
		if s.only != "" && !strings.Contains(s.only, w.kind) {
			continue
		}
		w.run(name, func(w warehouse) {
			output := tables.Output{OutputTable: strings.ReplaceAll(name, " ", "_"), IfExists: cmp.Or(s.mode, "append"), OnSchemaChange: s.policy}
			if s.mode == "merge" || s.mode == "ignore" {
				output.Key = []string{"id"}
			}
			if s.setUp != "" {
				w.execute(strings.ReplaceAll(s.setUp, "@", output.OutputTable))
			}
			for i, batch := range s.batches {
				table, err := w.write(output, strings.Split(batch, "|")...)
				isLast := i == len(s.batches)-1
				if (err != nil) != (isLast && s.fails != "") || err != nil && !strings.Contains(err.Error(), s.fails) {
					w.Fatalf("%q gives the error %v, want %q", batch, err, s.fails)
				}
				if isLast && !strings.Contains(table.SchemaChange, s.change) {
					w.Errorf("the change is %q, want %q", table.SchemaChange, s.change)
				}
			}
			if got := w.show(output.OutputTable); got != s.want {
				w.Errorf("\n got %s\nwant %s", got, s.want)
			}
		})
	}
}

func TestTheTableDecidesHowTextIsRead(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		w.tell(map[string]story{
			"text key":         {mode: "merge", batches: []string{"id,n\nA1,1\n1.50,1", "id,n\n1.50,2"}, want: `['1.50',2]['A1',1]`},
			"ignored text key": {mode: "ignore", batches: []string{"id,n\nA1,1\n1.50,1", "id,n\n1.50,2"}, want: `['1.50',1]['A1',1]`},
			"text stays text":  {batches: []string{"id,a,b,c\n1,x,x,x", "id,a,b,c\n2,03/04/2026,TRUE,NA"}, want: `[1,'x','x','x'][2,'03/04/2026','TRUE','NA']`},
			"text from json":   {batches: []string{`{"id":1,"a":"x","b":"x"}`, `{"id":2,"a":"2026-01-02T03:04:05Z","b":{"c":1}}`}, want: `[1,'x','x'][2,'2026-01-02T03:04:05Z','{\'c\':1}']`},
			"not versions":     {batches: []string{"id,a\n1,100.5", "id,a\n2,1.9\n3,1.10"}, want: `[1,100.5][2,1.9][3,1.1]`},
			"markers":          {batches: []string{"id,a\n1,5", "id,a\n2,NA"}, want: `[1,5][2,null]`},
			"compact dates":    {batches: []string{"id,a\n1,2026-01-02", "id,a\n2,20260103"}, want: `[1,'2026-01-02'][2,'2026-01-03']`},
			"word in numbers":  {batches: []string{"id,a\n1,5", "id,a\n2,many"}, fails: `"many"`, want: `[1,5]`},
			"code in numbers":  {batches: []string{"id,a\n1,5", "id,a\n2,007"}, fails: `"007"`, want: `[1,5]`},
			"declared text":    {setUp: "CREATE TABLE @ (id INTEGER, zip TEXT)", batches: []string{"id,zip\n1,12345", "id,zip\n2,02134"}, want: `[1,'12345'][2,'02134']`},

			"declared number": {
				setUp:   "CREATE TABLE @ (id INTEGER, a DOUBLE PRECISION); INSERT INTO @ VALUES (1, NULL)",
				batches: []string{`{"id":2,"a":"9.5"}`}, want: `[1,null][2,9.5]`,
			},

			"empty at first":   {mode: "merge", batches: []string{"id,a\n1,", "id,a\n2,9.5\n3,100.25"}, change: "a from", want: `[1,null][2,9.5][3,100.25]`},
			"markers at first": {batches: []string{"id,a\n1,NA", "id,a\n2,", "id,a\n3,7"}, want: `[1,null][2,null][3,7]`},
			"header at first":  {mode: "merge", batches: []string{"id,a", "id,a", "id,a\n1,9.5"}, want: `[1,9.5]`},
			"null then object": {batches: []string{`{"id":1,"a":null}`, `{"id":2,"a":{"b":1}}`}, want: `[1,null][2,{'b':1}]`},
			"empty list":       {batches: []string{`{"id":1,"a":[]}`, `{"id":2,"a":[1,2]}`}, want: `[1,[]][2,[1,2]]`},
			"list of objects":  {batches: []string{`{"id":1,"a":[]}`, `{"id":2,"a":[{"b":1}]}`}, want: `[1,[]][2,[{'b':1}]]`},
			"null field":       {batches: []string{`{"id":1,"a":{"b":null}}`, `{"id":2,"a":{"b":5}}`}, want: `[1,{'b':null}][2,{'b':5}]`},
			"null in a query":  {batches: []string{"SELECT 1 AS id, NULL AS a, NULL AS b", "SELECT 2 AS id, 7 AS a, 'x' AS b"}, want: `[1,null,null][2,7,'x']`},
			"added empty":      {batches: []string{"id\n1", "id,a\n2,", "id,a\n3,7"}, want: `[1,null][2,null][3,7]`},
		})
	})
}

func TestColumnsWiden(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		w.tell(map[string]story{
			"to fractions":   {batches: []string{"id,a\n1,10", "id,a\n2,10.5"}, change: "widened a", want: `[1,10.0][2,10.5]`},
			"by a query":     {batches: []string{"SELECT 1 AS id, 10 AS a", "SELECT 2 AS id, 10.5 AS a"}, change: "widened a", want: `[1,10.0][2,10.5]`},
			"to big numbers": {batches: []string{"SELECT 1 AS id, 1 AS a", "id,a\n2,9007199254740993"}, want: `[1,1][2,9007199254740993]`},
			"two at once":    {mode: "merge", batches: []string{"id,a,b\n1,1,1\n2,2,2", "id,a,b,c\n2,2.5,3.5,x"}, want: `[1,1.0,1.0,null][2,2.5,3.5,'x']`},
			"long numbers":   {only: "duckdb postgres", batches: []string{"id,a\n1,9007199254740993", "id,a\n2,0.5"}, want: `[1,9007199254740993.0][2,0.5]`},
			"no room":        {only: "sqlite", batches: []string{"id,a\n1,9007199254740993", "id,a\n2,0.5"}, fails: `column "a"`, want: `[1,9007199254740993]`},
			"more decimals": {
				only: "duckdb postgres", setUp: "CREATE TABLE @ (id INTEGER, a NUMERIC(4,2)); CREATE VIEW @_view AS SELECT a FROM @",
				batches: []string{"id,a\n1,1.25", "id,a\n2,1234.125"}, change: "widened a", want: `[1,1.250][2,1234.125]`,
			},
			"to times":      {batches: []string{"id,a\n1,2026-01-02", "id,a\n2,2026-01-02 03:04:05.678"}, want: `[1,'2026-01-02T00:00:00Z'][2,'2026-01-02T03:04:05.678Z']`},
			"past second":   {only: "postgres", setUp: "CREATE TABLE @ (id int, a timestamp(0))", batches: []string{"id,a\n1,2026-01-02 03:04:05.678"}, want: `[1,'2026-01-02T03:04:05.678Z']`},
			"long interval": {only: "postgres", setUp: "CREATE TABLE @ (id int, a interval(0))", batches: []string{"id,a\n1,00:00:01.5"}, want: `[1,'00:00:01.5']`},
			"text second":   {only: "duckdb", setUp: "CREATE TABLE @ (id int, a TIMESTAMP_S)", batches: []string{"SELECT 1 AS id, '2026-01-02 03:04:05.678' AS a"}, want: `[1,'2026-01-02T03:04:05.678Z']`},
			"to nanoseconds": {
				only: "duckdb sqlite", batches: []string{"id,a\n1,2026-01-02 03:04:05", "id,a\n2,2026-01-02 03:04:05.123456789"},
				want: `[1,'2026-01-02T03:04:05Z'][2,'2026-01-02T03:04:05.123456789Z']`,
			},
			"no nanoseconds": {
				only: "postgres", batches: []string{"id,a\n1,2026-01-02 03:04:05", "id,a\n2,2026-01-02 03:04:05.123456789"},
				fails: `column "a"`, want: `[1,'2026-01-02T03:04:05Z']`,
			},
			"new field": {
				only: "duckdb sqlite", batches: []string{`{"id":1,"a":{"b":1}}`, `{"id":2,"a":{"b":1.5,"c":"x"}}`}, change: "added a.c",
				want: `[1,{'b':1.0,'c':null}][2,{'b':1.5,'c':'x'}]`,
			},
			"new field in json": {only: "postgres", batches: []string{`{"id":1,"a":{"b":1}}`, `{"id":2,"a":{"c":"x"}}`}, want: `[1,{'b':1}][2,{'c':'x'}]`},
			"with a key": {
				setUp: "CREATE TABLE @ (id BIGINT PRIMARY KEY, a BIGINT NOT NULL, b BIGINT DEFAULT 9); CREATE INDEX @_a ON @ (a)", mode: "merge",
				batches: []string{"id,a\n1,1\n2,2", "id,a\n2,2.5\n3,3.5"}, want: `[1,1.0,9][2,2.5,9][3,3.5,9]`,
			},
		})
	})
}

func TestAMergeLeavesAloneWhatIsOmitted(t *testing.T) {
	const first = `{"id":1,"a":"x","b":1}` + "\n" + `{"id":2,"a":"y","b":2}`
	onEachDatabase(t, func(w warehouse) {
		w.tell(map[string]story{
			"by a record":  {mode: "merge", batches: []string{first, `{"id":1,"b":5} {"id":2,"a":null} {"id":3,"a":"z"}`}, want: `[1,'x',5][2,null,2][3,'z',null]`},
			"by a file":    {mode: "merge", batches: []string{first, "id,b\n1,5|id,a\n2,z"}, want: `[1,'x',5][2,'z',2]`},
			"in new table": {mode: "merge", batches: []string{`{"id":1,"b":5} {"id":2,"a":"z"}`}, want: `[1,5,null][2,null,'z']`},
			"with default": {
				setUp: "CREATE TABLE @ (id BIGINT, a TEXT NOT NULL DEFAULT 'new')", mode: "merge",
				batches: []string{`{"id":1,"a":"x"}`, `{"id":1} {"id":2} {"id":3,"a":"z"}`}, want: `[1,'x'][2,'new'][3,'z']`,
			},
		})
		output := tables.Output{OutputTable: "counted", IfExists: "merge", Key: []string{"id"}}
		for _, step := range [][2]string{{"id,a\n1,x\n2,y", "2 2 0"}, {"id,a\n2,z\n3,z\n4,z", "4 2 1"}} {
			table, err := w.write(output, step[0])
			if got := fmt.Sprint(table.Rows, table.Inserted, table.Updated); got != step[1] || err != nil {
				w.Errorf("rows, inserted and updated are %s, want %s: %v", got, step[1], err)
			}
		}
	})
}

func TestAReplaceKeepsNumbersAndDates(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		w.tell(map[string]story{
			"bad number":    {mode: "replace", batches: []string{"id,a\n1,1.5", "id,a\n1,2.5\n2,tbc\n3,4"}, fails: `"tbc"`, want: `[1,1.5]`},
			"bad late cell": {mode: "replace", batches: []string{"id,a\n1,1", "id,a\n" + strings.Repeat("1,2\n", 3000) + "2,tbc\n3,4"}, fails: `"tbc"`, want: `[1,1]`},
			"bad date":      {mode: "replace", batches: []string{"id,a\n1,2026-01-02", "id,a\n1,2026-01-03\n2,2026-02-30\n3,2026-01-04"}, fails: `"2026-02-30"`, want: `[1,'2026-01-02']`},
			"bad json":      {mode: "replace", batches: []string{`{"id":1,"a":1}`, `{"id":1,"a":2} {"id":2,"a":"tbc"} {"id":3,"a":4}`}, fails: `"tbc"`, want: `[1,1]`},
			"formula":       {mode: "replace", batches: []string{"id,a\n1,1.5", "id,a\n1,2.5\n2,#DIV/0!\n3,4"}, fails: "spreadsheet error #DIV/0!", want: `[1,1.5]`},
			"added formula": {batches: []string{"id,a\n1,1.5", "id,a\n2,#REF!"}, fails: "spreadsheet error #REF!", want: `[1,1.5]`},
			"like versions": {mode: "replace", batches: []string{"id,a\n1,1.5", "id,a\n1,1.10\n2,1.9"}, fails: `"1.10"`, want: `[1,1.5]`},
			"all words":     {mode: "replace", batches: []string{"id,a\n1,1.5", "id,a\n1,low\n2,high"}, change: "retyped a", want: `[1,'low'][2,'high']`},
			"no values":     {mode: "replace", policy: "fail", batches: []string{"id,a\n1,1.5", "id,a\n1,NA\n2,", `{"id":3,"a":null}`}, want: `[3,null]`},
		})
	})
}

func TestOnSchemaChange(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		w.tell(map[string]story{
			"renamed":     {mode: "merge", batches: []string{"id,a\n1,x", "id,b\n1,y"}, change: "added b; missing a", want: `[1,'x','y']`},
			"no change":   {policy: "fail", batches: []string{"id,a\n1,1.5", "a,ID\n2,2", "id,a\n3,"}, want: `[1,1.5][2,2.0][3,null]`},
			"no new":      {policy: "fail", batches: []string{"id\n1", "id,a\n2,x"}, fails: "added a", want: `[1]`},
			"no missing":  {policy: "fail", batches: []string{"id,a\n1,x", "id\n2"}, fails: "missing a", want: `[1,'x']`},
			"no wider":    {policy: "fail", batches: []string{"id,a\n1,1", "id,a\n2,1.5"}, fails: "widened a", want: `[1,1]`},
			"no replaced": {policy: "fail", mode: "replace", batches: []string{"id,a\n1,x", "id,b\n2,y"}, fails: "added b; missing a", want: `[1,'x']`},
		})
	})
}

func TestLoadsAtOnceAgreeOnTypes(t *testing.T) {
	onEachDatabase(t, func(w warehouse) {
		output := tables.Output{OutputTable: "shared", IfExists: "append"}
		var group sync.WaitGroup
		for _, batch := range []string{"id,a\n1,", "id,a\n2,7", "id,a\n3,1.5", "id,a\n4,NA"} {
			group.Go(func() {
				if _, err := w.write(output, batch); err != nil {
					w.Error(err)
				}
			})
		}
		group.Wait()
		if got, want := w.show("shared"), `[1,null][2,7.0][3,1.5][4,null]`; got != want {
			w.Errorf("got %s, want %s", got, want)
		}
	})
}
