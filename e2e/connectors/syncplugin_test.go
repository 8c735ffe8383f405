package connectors

import (
	"context"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/remote"
)

// pluginScript runs this program as a plugin. One that will stall gets a child
// that ignores SIGINT and holds the output open.
const pluginScript = `#!/bin/sh
case $ORDERS in *stall) sleep 600 & esac
echo $$ $! > pids
exec %q -test.run '^TestLocalPluginThatIsKilledPartWay$' -- "$@"
`

const pluginSpec = `kind: source
spec: {name: shop, registry: local, path: ./plugin, tables: [orders], destinations: [db]}
---
kind: destination
spec: {name: db, path: cloudquery/duckdb, version: v6.0.0, spec: {connection_string: shop.duckdb}}
`

func TestLocalPluginThatIsKilledPartWay(t *testing.T) {
	if orders := os.Getenv("ORDERS"); orders != "" {
		serveOrders(t, orders)
	}
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	p := harness.NewProject(t, "s.yml", pluginSpec)
	if err := os.WriteFile(p.Path("plugin"), fmt.Appendf(nil, pluginScript, self), 0o755); err != nil {
		t.Fatal(err)
	}
	sync := func(orders string) *harness.Process {
		p.Env = []string{"ORDERS=" + orders, "AIRFLOW_CONN_SHOP=" + `{"conn_type": "duckdb", "host": "shop.duckdb"}`}
		return p.Start("sync", "s.yml")
	}
	const count = "SELECT count(*) AS n FROM orders"
	sync("1 2 3").Expect(0)

	doomed := sync("1 stall")
	doomed.AwaitMessage("shop: the next page is slow")
	var parent, child int
	if _, err := fmt.Sscan(p.Read("pids"), &parent, &child); err != nil {
		t.Fatal(err)
	}
	_ = syscall.Kill(parent, syscall.SIGKILL)
	expectMessages(doomed.Expect(1), "part way", "killed", "its output ends")
	p.ExpectRows(count, `[{"n":3}]`, "--conn-id", "shop")
	harness.Eventually(t, "the plugin's processes to end", func() bool { return syscall.Kill(parent, 0) != nil && syscall.Kill(child, 0) != nil })

	// A failure counts whether the plugin sends it or only logs it.
	for _, orders := range []string{"1 send", "1 log"} {
		expectMessages(sync(orders).Expect(1), "table orders: denied")
		p.ExpectRows(count, `[{"n":3}]`, "--conn-id", "shop")
	}

	// With its log in view, a plugin is believed when it says that a table is empty.
	sync("none").Expect(0)
	p.ExpectRows(count, `[{"n":0}]`, "--conn-id", "shop")
}

// serveOrders is the plugin, which runs until a signal ends it.
func serveOrders(t *testing.T, orders string) {
	listener, err := net.Listen("unix", os.Args[len(os.Args)-1])
	if err != nil {
		t.Fatal(err)
	}
	remote.ServeSource(orderSource(strings.Fields(orders)), listener)
	time.Sleep(time.Hour)
}

// An orderSource sends a row for each of its numbers, fails at "send" or "log",
// and hangs at "stall".
type orderSource []string

func (orderSource) Close(context.Context) error { return nil }

func (steps orderSource) Sync(ctx context.Context, _ plugin.SyncRequest, emit func(plugin.Message) error) error {
	id := arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int64, Metadata: arrow.MetadataFrom(map[string]string{plugin.PrimaryKeyKey: "true"})}
	schema := arrow.NewSchema([]arrow.Field{id}, new(arrow.MetadataFrom(map[string]string{plugin.TableNameKey: "orders"})))
	rows := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	err := emit(plugin.MigrateTable{Schema: schema})
	for _, step := range steps {
		if number, _ := strconv.ParseInt(step, 10, 64); number > 0 && err == nil {
			rows.Field(0).(*array.Int64Builder).Append(number)
			err = emit(plugin.Insert{Record: rows.NewRecordBatch()})
		}
		switch step {
		case "send":
			err = emit(plugin.TableError{Table: "orders", Message: "denied"})
		case "log":
			fmt.Println(`{"level": "error", "table": "orders", "message": "denied"}`)
		case "stall":
			fmt.Println("the next page is slow")
			<-ctx.Done()
		}
	}
	return err
}
