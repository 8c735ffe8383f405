package connectors

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

const sdkSpec = `kind: source
spec:
  name: shop
  registry: local
  path: %s
  tables: ["*"]
  destinations: [db]
  deterministic_cq_id: %t
  backend_options: {table_name: cursors, connection: "@@plugins.db.connection"}
  spec: %s
---
kind: destination
spec: {name: db, path: cloudquery/%s, version: v1.0.0, spec: {connection_string: "%s"}}
`

func TestAPluginBuiltOnTheGoSDK(t *testing.T) {
	t.Parallel()
	plugin := harness.Build(t, "e2e/testdata/goplugin")
	for _, isDeterministic := range []bool{true, false} {
		for _, kind := range []string{"duckdb", "sqlite", "postgresql"} {
			t.Run(fmt.Sprint(kind, "/", isDeterministic), func(t *testing.T) {
				t.Parallel()
				p, address := harness.NewProject(t), "shop.db"
				p.Env = []string{"AIRFLOW_CONN_DB=" + kind + ":///shop.db"}
				if kind == "postgresql" {
					conn := postgrestest.Start(t)
					_, port, _ := strings.Cut(conn, `"port": `)
					port, _, _ = strings.Cut(port, ",")
					address = fmt.Sprintf("postgres://%s:%s@127.0.0.1:%s/postgres", postgrestest.Login, postgrestest.Password, port)
					p.Env = []string{"AIRFLOW_CONN_DB=" + conn}
				}
				sync := func(status int, inner string) {
					p.Write("s.yml", fmt.Sprintf(sdkSpec, plugin, isDeterministic, inner, kind, address))
					p.Start("sync", "s.yml").Expect(status)
				}
				sync(0, "{orders: [{id: 1, status: new}, {id: 2, status: new}]}")
				sync(0, "{orders: [{id: 2, status: paid}, {id: 3, status: new}]}")
				sync(1, "{fail: true}")
				p.ExpectRows("SELECT o.id, o.status, count(*) AS n FROM orders o JOIN lines l ON l._cq_parent_id = o._cq_id AND l.status = o.status GROUP BY 1, 2 ORDER BY 1",
					`[{"id":2,"status":"paid","n":2},{"id":3,"status":"new","n":2}]`, "--conn-id", "db")
				p.ExpectRows("SELECT count(*) AS n FROM lines", `[{"n":4}]`, "--conn-id", "db")
				p.ExpectRows("SELECT id FROM events ORDER BY id", `[{"id":1},{"id":2},{"id":3}]`, "--conn-id", "db")
			})
		}
	}
}
