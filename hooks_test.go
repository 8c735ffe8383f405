package pintail_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/pintailtest"
)

// hookOptions gives a connection of each kind that needs no server.
func hookOptions(t *testing.T) pintailtest.Options {
	dir := t.TempDir()
	return pintailtest.Options{Dir: dir, Connections: map[string]string{
		"file":   `{"conn_type": "duckdb", "host": "` + filepath.Join(dir, "file.duckdb") + `"}`,
		"memory": `{"conn_type": "duckdb", "host": ":memory:"}`,
		"lite":   `{"conn_type": "sqlite", "host": "` + filepath.Join(dir, "lite.db") + `"}`,
	}}
}

// onEachDatabase runs a test as a task. It may fail the test, but not stop it.
func onEachDatabase(t *testing.T, test func(*testing.T, context.Context, *pintail.Database) error) {
	for _, connID := range []string{"file", "memory", "lite", "postgres"} {
		t.Run(connID, func(t *testing.T) {
			options := hookOptions(t)
			if connID == "postgres" {
				options.Connections[connID] = postgrestest.Start(t)
			}
			_, err := pintailtest.RunTask(t, options, func(ctx context.Context) (any, error) {
				return nil, test(t, ctx, pintail.DB(ctx, connID))
			})
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func expectSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

type (
	Audit struct{ CreatedBy string }
	part  struct {
		SKU   string
		Blob  []byte
		At    time.Time
		Took  time.Duration
		Price dag.Decimal
		Ratio float64
	}
	tree     struct{ Children []tree }
	anything struct {
		Audit
		UserID  int    `db:"uid" json:"user"`
		Name    string `json:"full_name"`
		Skipped func() `db:"-"`
		Small   int8
		Large   uint64
		Huge    *big.Int
		Ratio   float32
		Paid    bool
		Note    *string
		Maybe   sql.NullInt64
		At      time.Time
		Took    time.Duration
		Day     dag.Date
		Price   dag.Decimal
		Key     uuid.UUID
		Blob    []byte
		Address netip.Addr
		Tags    []string
		Counts  map[int]float64
		Parts   []part
		Tree    *tree
		Extra   any
		Raw     json.RawMessage
	}
	numbered struct{ N int }
)

func TestStructsSurviveATable(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 678901000, time.UTC)
	want := []anything{{
		Audit: Audit{"é'\""}, UserID: math.MinInt64, Name: "a name that is not short", Small: -128, Large: math.MaxInt64, Huge: big.NewInt(7),
		Ratio: 0.1, Paid: true, Note: new(""), Maybe: sql.NullInt64{Valid: true}, At: at, Took: -50*time.Hour - time.Microsecond,
		Day: "2026-02-28", Price: "-12.50", Key: uuid.MustParse("f47ac10b-58cc-4372-a567-0e02b2c3d479"), Blob: []byte("\x00\\x41\xff"),
		Address: netip.MustParseAddr("127.0.0.1"), Tags: []string{"a,b", "", "NULL"}, Counts: map[int]float64{-1: 0.5},
		Parts: []part{{"x", []byte("\xfe\\"), at, time.Minute, "0.12345678901234567890", math.Inf(1)}},
		Tree:  &tree{[]tree{{}}}, Extra: map[string]any{"a": int64(1)}, Raw: json.RawMessage(`{"b":[1]}`),
	}, {Price: "0.00", Tags: []string{}, Blob: []byte{}}}
	onEachDatabase(t, func(t *testing.T, ctx context.Context, db *pintail.Database) error {
		table, err := db.Write(ctx, "things", want, pintail.WriteOptions{})
		if err != nil {
			return err
		}
		got, err := pintail.Query[anything](ctx, db, "SELECT * FROM things WHERE uid <= 0 AND full_name IS NOT NULL AND created_by IS NOT NULL")
		expectSame(t, got, want)
		got = nil
		for row, err := range pintail.Rows[anything](ctx, table) {
			if got = append(got, row); err != nil {
				return err
			}
		}
		expectSame(t, got, want)
		return err
	})
}

func TestArgumentsAreBound(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, ctx context.Context, db *pintail.Database) error {
		other, err := pintail.DB(ctx, "").Write(ctx, "", []numbered{{1}, {2}, {3}}, pintail.WriteOptions{})
		if err := errors.Join(err, db.Exec(ctx, "CREATE TABLE kept (n INT); INSERT INTO kept VALUES (?), (?)", 2, uint8(3))); err != nil {
			return err
		}
		type result struct {
			Text  string
			Blob  []byte
			Total int
		}
		got, err := pintail.QueryOne[result](ctx, db,
			"SELECT ? AS text, ? AS blob, sum(n) AS total FROM ? a JOIN kept USING (n) JOIN ? b USING (n) WHERE n > ? AND '?' = '?'",
			"'; --", []byte{0, 255}, other, []numbered{{3}, {1}}, 0)
		expectSame(t, got, result{"'; --", []byte{0, 255}, 3})
		return err
	})
}

func TestRowsMayBeReadWhileWriting(t *testing.T) {
	const count = 30000
	onEachDatabase(t, func(t *testing.T, ctx context.Context, db *pintail.Database) error {
		first, err := db.Write(ctx, "numbers", func(yield func(*numbered) bool) {
			for n := 0; n < count && yield(&numbered{n}); n++ {
				continue
			}
		}, pintail.WriteOptions{})
		if err != nil {
			return err
		}
		if _, err := db.Write(ctx, "numbers", pintail.Rows[numbered](ctx, first), pintail.WriteOptions{IfExists: "append"}); err != nil {
			return err
		}
		next := 0
		for n, err := range pintail.Rows[int](ctx, first) {
			if err != nil || n != next {
				return errors.Join(err, errors.New("the rows are out of order"))
			}
			if next++; next == count-1 {
				expectSame(t, db.Exec(ctx, "DELETE FROM numbers WHERE n = 0; VACUUM"), nil)
				break
			}
		}
		var group errgroup.Group
		for range 4 {
			group.Go(func() error {
				rows, err := pintail.Query[map[string]any](ctx, db, "SELECT n, 'some text to pass a mebibyte' AS pad FROM numbers")
				expectSame(t, len(rows), 2*count-2)
				return err
			})
		}
		return group.Wait()
	})
}

func TestMisfitsAreNamed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, ctx context.Context, db *pintail.Database) error {
		query := func(sql string) error { _, err := pintail.QueryOne[struct{ UserID int8 }](ctx, db, sql); return err }
		write := func(rows any) error { _, err := db.Write(ctx, "t", rows, pintail.WriteOptions{}); return err }
		for want, err := range map[string]error{
			`has no column "user_id"`:                 query("SELECT 1 AS user_ix"),
			"field UserID: 300 does not fit int8":     query("SELECT 300 AS userid"),
			"1.5 does not fit int8":                   query("SELECT 1.5 AS user_id"),
			"field UserID: NULL does not fit int8":    query("SELECT NULL AS USER_ID"),
			"but there are none":                      query("SELECT 1 AS user_id WHERE false"),
			"but there are more":                      query("SELECT 1 AS user_id UNION SELECT 2"),
			"field Inner of":                          write([]struct{ Inner []chan int }{}),
			"row 2: it is a nil pointer":              write([]*numbered{{}, nil}),
			"row 1: field D: a decimal must be":       write([]struct{ D dag.Decimal }{{"1e3"}}),
			"pass a slice or an iterator of structs":  write([]int{1}),
			"panic: runtime error":                    write([]struct{ P panicky }{{}}),
			"parameters has 2 values, but the SQL us": db.Exec(ctx, "SELECT ?", []byte{}, 1),
			"not a task's":                            pintail.DB(context.Background(), "").Exec(ctx, "SELECT 1"),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
		return nil
	})
}

type panicky struct{ text *string }

func (p panicky) MarshalText() ([]byte, error) { return []byte(*p.text), nil }

func TestRetriedAppendsLandOnce(t *testing.T) {
	for _, first := range []string{"SELECT 1", "DROP TABLE IF EXISTS t", "CREATE TABLE IF NOT EXISTS t (n BIGINT); DELETE FROM t WHERE n > 0"} {
		app := pintail.New()
		pintail.Task(app.DAG("d", pintail.DAGOptions{}), "append", func(ctx context.Context) ([]int, error) {
			db := pintail.DB(ctx, "")
			err := db.Exec(ctx, first)
			for n := range 1 + pintail.Info(ctx).TryNumber {
				_, writeErr := db.Write(ctx, "t", []numbered{{n + 1}}, pintail.WriteOptions{IfExists: "append"})
				err = errors.Join(err, writeErr)
			}
			if err != nil || pintail.Info(ctx).TryNumber == 1 {
				return nil, errors.Join(err, errors.New("crash"))
			}
			return pintail.Query[int](ctx, db, "SELECT n FROM t ORDER BY n")
		}).With(pintail.TaskOptions{Retries: 1, RetryDelay: time.Millisecond})
		expectSame(t, pintailtest.Result[[]int](t, pintailtest.RunDAG(t, app, "d", hookOptions(t)), "append"), []int{1, 2, 3})
	}
}

func passOn[T any](t *testing.T, want T) {
	t.Helper()
	app := pintail.New()
	d := app.DAG("d", pintail.DAGOptions{})
	pintail.Task1(d, "take", func(_ context.Context, got T) (bool, error) { expectSame(t, got, want); return true, nil },
		pintail.Task(d, "give", func(context.Context) (T, error) { return want, nil }))
	expectSame(t, pintailtest.Result[bool](t, pintailtest.RunDAG(t, app, "d", hookOptions(t)), "take"), true)
}

func TestValuesPassBetweenTasks(t *testing.T) {
	passOn(t, uint64(math.MaxUint64))
	passOn(t, []numbered{})
	passOn(t, slices.Repeat([]*numbered{{1}, {2}}, 3000))
	passOn(t, part{"x", []byte{0, 1}, time.Unix(1, 1).UTC(), 1, "1.10", math.Inf(-1)})
	passOn(t, map[netip.Addr][]*float32{netip.MustParseAddr("::1"): {new(float32(0.1)), nil}})
	passOn(t, []struct{ File pintail.Path }{{pintail.Path{URL: "/data/a.csv"}}})
	passOn(t, struct {
		N    int      `json:"n,string"`
		None []string `json:",omitempty"`
	}{N: 5})
}

func TestTemporaryTablesGoUnlessReturned(t *testing.T) {
	app := pintail.New()
	d := app.DAG("d", pintail.DAGOptions{})
	made := pintail.Task(d, "make", func(ctx context.Context) ([]numbered, error) {
		pintail.Logger(ctx).With("a", 1).WithGroup("g").Warn("two words", "b", `"x"`)
		_, err := pintail.DB(ctx, "").Write(ctx, "", []numbered{{1}}, pintail.WriteOptions{})
		return []numbered{{2}}, err
	})
	pintail.Task(d, "count", func(ctx context.Context) (int, error) {
		return pintail.QueryOne[int](ctx, pintail.DB(ctx, ""), "SELECT count(*) FROM duckdb_tables()")
	}).After(made)
	run := pintailtest.RunDAG(t, app, "d", hookOptions(t))
	expectSame(t, pintailtest.Result[int](t, run, "count"), 1)
	expectSame(t, pintailtest.Result[numbered](t, run, "make"), numbered{2})
	expectSame(t, strings.Contains(run.Tasks["make"].Log, `WARN two words a=1 g.b="x"`), true)
}

func TestMappedRowsKeepTheirValues(t *testing.T) {
	want := []part{{"x", []byte("abcd"), time.Unix(1, 0).UTC(), time.Hour, "1.10", 0.5}}
	app := pintail.New()
	d := app.DAG("d", pintail.DAGOptions{})
	pintail.Map(d, "each", func(_ context.Context, p part) (part, error) { return p, nil },
		pintail.Task(d, "parts", func(context.Context) ([]part, error) { return want, nil }))
	expectSame(t, pintailtest.Result[[]part](t, pintailtest.RunDAG(t, app, "d", hookOptions(t)), "each"), want)
}
