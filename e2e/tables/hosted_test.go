package tables

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

// hostedProject has a new PostgreSQL, with a superuser's connection admin, and
// the connections ann and bob, whose logins have only what setUp grants.
func hostedProject(t *testing.T, setUp string, files ...string) (*harness.Project, *postgrestest.Server) {
	server, err := postgrestest.Launch("", "fsync=off", "shared_buffers=16MB", "wal_level=logical")
	if errors.Is(err, postgrestest.ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	p := harness.NewProject(t, files...)
	p.Env = []string{"AIRFLOW_CONN_ADMIN=" + server.JSON()}
	for _, login := range []string{"ann", "bob"} {
		p.Env = append(p.Env, fmt.Sprintf("AIRFLOW_CONN_%s=postgres://%s:s3cret-word@127.0.0.1:%d/postgres", strings.ToUpper(login), login, server.Port))
		setUp = fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD 's3cret-word'; %s", login, setUp)
	}
	administer(p, setUp)
	return p, server
}

func administer(p *harness.Project, sql string) {
	p.T.Helper()
	p.Start("query", "--conn-id", "admin", sql).Expect(0)
}

const hostedDAG = `
params: {login: ann, table: shop.orders, mode: append}
tasks:
  orders: {load: orders.csv, conn_id: "{{ params.login }}", output_table: "{{ params.table }}", if_exists: "{{ params.mode }}"}
`

func TestLoginsWithNoRightsOnPublicAppend(t *testing.T) {
	t.Parallel()
	p, _ := hostedProject(t, "CREATE SCHEMA shop; CREATE TABLE shop.orders (id bigint); GRANT ALL ON SCHEMA shop TO ann, bob; GRANT ALL ON shop.orders TO ann, bob",
		"d.yaml", hostedDAG, "orders.csv", "id\n1\n2\n")
	for _, login := range []string{"ann", "bob", "ann", "admin"} {
		p.Run(0, "run", "d.yaml", "--param", "login="+login)
	}
	p.ExpectRows("SELECT count(*) AS n FROM shop.orders", `[{"n":8}]`, "--conn-id", "admin")
	p.ExpectRows("SELECT count(*) AS n FROM shop._pintail_writes", `[{"n":0}]`, "--conn-id", "admin")
}

func TestALoginIsToldAllThatItLacks(t *testing.T) {
	t.Parallel()
	p, _ := hostedProject(t, "CREATE SCHEMA shop; CREATE TABLE shop.orders (n serial, id int); GRANT INSERT ON shop.orders TO ann; REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC",
		"d.yaml", hostedDAG, "orders.csv", "id\n1\n2\n")
	failure := p.Run(1, "run", "d.yaml").Tasks["orders"].Error
	grants := regexp.MustCompile(`administrator run: (.*)`).FindStringSubmatch(failure)
	if grants == nil || strings.Contains(failure, "CREATE ON SCHEMA shop") || strings.Contains(failure, "CREATE ON DATABASE") {
		t.Fatalf("the error is %s", failure)
	}
	administer(p, grants[1])
	p.Run(0, "run", "d.yaml")
	p.ExpectRows("SELECT count(*) AS n FROM shop.orders", `[{"n":2}]`, "--conn-id", "admin")
}

func TestRowLevelSecurityAppliesToLoads(t *testing.T) {
	t.Parallel()
	p, _ := hostedProject(t, `CREATE SCHEMA shop AUTHORIZATION ann; CREATE TABLE shop.orders (id bigint, who text DEFAULT current_user);
		ALTER TABLE shop.orders OWNER TO ann, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY small ON shop.orders USING (id < 10)`,
		"d.yaml", hostedDAG, "orders.csv", "id\n1\n2\n",
		"double.yaml", "tasks: {double: {transform: SELECT id * 2 AS id FROM shop.orders, conn_id: ann, output_table: shop.orders}}")
	p.Run(0, "run", "d.yaml")
	p.ExpectRows("SELECT id, who FROM shop.orders ORDER BY id", `[{"id":1,"who":"ann"},{"id":2,"who":"ann"}]`, "--conn-id", "admin")
	p.Run(0, "run", "d.yaml", "--param", "mode=replace")
	p.Run(0, "run", "double.yaml")
	p.Write("orders.csv", "id\n3\n30\n")
	harness.ExpectAll(t, p.Run(1, "run", "d.yaml").Tasks["orders"].Error, "violates row-level security policy")
	p.ExpectRows("SELECT id FROM shop.orders ORDER BY id", `[{"id":2},{"id":4}]`, "--conn-id", "admin")
}

func TestEverythingWorksUnderAPublicationOfAllTables(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "it puts the store on a PostgreSQL of its own")
	p, server := hostedProject(t, `GRANT CREATE ON SCHEMA public TO ann; CREATE SCHEMA store AUTHORIZATION bob; ALTER ROLE bob SET search_path = store;
		CREATE PUBLICATION everything FOR ALL TABLES`, "orders.csv", "id,day\n1,1\n2,1\n", "dags/d.yaml", `
default_args: {conn_id: ann}
tasks:
  raw: {load: orders.csv}
  merged: {transform: "SELECT * FROM {{ ref('raw') }}", output_table: merged, if_exists: merge, key: [id]}
  daily: {transform: "SELECT * FROM {{ ref('raw') }}", output_table: daily, if_exists: replace_where, where: day = 1}
`)
	p.DatabaseURL = fmt.Sprintf("postgres://bob:s3cret-word@127.0.0.1:%d/postgres", server.Port)
	p.Run(0, "run", "d")
	s := p.Serve()
	p.Run(0, "trigger", "d", "--wait")
	s.Kill()
	p.ExpectRows(`SELECT (SELECT count(*) FROM merged) + (SELECT count(*) FROM daily) AS rows, (SELECT count(*) FROM _pintail_writes) AS markers,
		(SELECT count(*) FROM pg_tables WHERE tablename LIKE '\_tmp%') AS temporary`, `[{"rows":4,"markers":0,"temporary":0}]`, "--conn-id", "admin")
	// Only first_start, whose one row never changes, may lack a replica identity.
	p.ExpectRows(`SELECT relname FROM pg_class c WHERE relnamespace = 'store'::regnamespace AND relkind = 'r' AND relreplident = 'd'
		AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)`, `[{"relname":"first_start"}]`, "--conn-id", "admin")
}
