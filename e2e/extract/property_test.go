package extract_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

const inStep = `
tasks:
  app:
    extract: {items: , notes: {deletes: mark}}
    from_conn_id: app
    conn_id: db
    cursor: updated_at
    deletes: delete
`

func TestTheCopyEqualsTheSourceAfterChangesAndKills(t *testing.T) {
	once(t)
	for name, pair := range map[string]struct {
		from func(*testing.T) app
		into func(testing.TB) string
	}{
		"postgres to duckdb": {postgresApp, func(testing.TB) string { return "duckdb:///db.duckdb" }},
		"mariadb to sqlite":  {mariaDBApp, func(testing.TB) string { return "sqlite:///db.sqlite" }},
		"sqlite to postgres": {sqliteApp, postgrestest.Start},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := pair.from(t)
			p := a.project("dags/d.yaml", inStep)
			p.Env = append(p.Env, "AIRFLOW_CONN_DB="+pair.into(t))
			c := &changer{app: a, random: rand.New(rand.NewPCG(1, uint64(len(name)))), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
			c.start()
			var usual time.Duration
			for round := range 5 {
				if c.change(); round > 0 {
					killed := p.Start("run", "d")
					time.Sleep(time.Duration(c.random.Float64() * float64(usual))) // Any moment will do.
					_ = killed.Process.Kill()
					_ = killed.Wait()
					c.change()
				}
				began := time.Now()
				p.Run(0, "run", "d")
				usual = time.Since(began)
				c.expectCopied(p)
			}
		})
	}
}

// A changer makes the same random changes to two tables and to a model of them.
type changer struct {
	app
	random *rand.Rand
	now    time.Time
	values [60]int
}

func (c *changer) start() {
	for _, table := range []string{"items", "notes"} {
		c.exec("CREATE TABLE %s (shop INT, id INT, n INT, updated_at TIMESTAMP NULL, PRIMARY KEY (shop, id))", table)
	}
}

func (c *changer) change() {
	for range 25 {
		c.now = c.now.Add(time.Duration(c.random.IntN(4)) * time.Minute)
		// The time may be from well before the commit, or missing.
		stamp := c.now.Add(-time.Duration(c.random.IntN(59)) * time.Minute).Format("'2006-01-02 15:04:05'")
		if c.random.IntN(10) == 0 {
			stamp = "NULL"
		}
		id, n := c.random.IntN(len(c.values)), max(c.random.IntN(1000)-300, 0)
		c.values[id] = n
		for _, table := range []string{"items", "notes"} {
			if c.exec("DELETE FROM %s WHERE id = %d", table, id); n > 0 {
				c.exec("INSERT INTO %s VALUES (%d, %d, %d, %s)", table, id%3, id, n, stamp)
			}
		}
	}
}

func (c *changer) expectCopied(p *harness.Project) {
	var rows []string
	for id, n := range c.values {
		if n > 0 {
			rows = append(rows, fmt.Sprintf(`{"id":%d,"n":%d}`, id, n))
		}
	}
	for _, from := range []string{"items", "notes WHERE _deleted_at IS NULL"} {
		p.ExpectRows("SELECT id, n FROM "+from+" ORDER BY id", "["+strings.Join(rows, ",")+"]", "--conn-id", "db")
	}
}
