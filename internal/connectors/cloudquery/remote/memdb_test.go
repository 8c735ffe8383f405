package remote

import (
	"context"
	"io"
	"maps"
	"net"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/lib/porttest"
	"github.com/pintail-data/pintail/internal/lib/process"
)

// memdb finds the example plugin of CloudQuery's JavaScript SDK.
func memdb(t *testing.T) string {
	t.Parallel()
	path, err := exec.LookPath("cloudquery-memdb")
	if err != nil {
		t.Skip("cloudquery-memdb is not on the PATH")
	}
	return path
}

func TestMemDBByGRPC(t *testing.T) {
	path := memdb(t)
	launch, _ := launch(t)
	address := "127.0.0.1:" + strconv.Itoa(must(porttest.Reserve()))
	go func() {
		_ = launch.Processes.Run(t.Context(), process.Command{Path: path, Args: []string{path, "serve", "--address", address}, Stdout: io.Discard, Stderr: io.Discard})
	}()
	for range 600 {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	syncMemDB(t, open(t, launch, "grpc", address), open(t, launch, "grpc", address))

	_, err := Open(t.Context(), launch, &spec.Plugin{Registry: "grpc", Path: address, Spec: new(dag.Object).Set("concurrency", "many")})
	wantError(t, err, "its spec", "must be integer")
}

func TestMemDBByLocal(t *testing.T) {
	path := memdb(t)
	launch, log := launch(t)
	syncMemDB(t, open(t, launch, "local", path), open(t, launch, "local", path))
	if text := log.String(); !strings.Contains(text, "it: server running") || strings.Contains(text, "Invalid values") {
		t.Errorf("the log is:\n%s", text)
	}
}

func syncMemDB(t *testing.T, source, destination *Client) {
	messages := must(collect(t, source, plugin.SyncRequest{Tables: []string{"*"}, SkipTables: []string{"table2"}}))
	counts := map[string]int64{}
	var ids []string
	for _, message := range messages {
		if insert, ok := message.(plugin.Insert); ok {
			schema := insert.Record.Schema()
			counts[plugin.TableName(schema)] += insert.Record.NumRows()
			if plugin.TableName(schema) == "table1" {
				ids = append(ids, insert.Record.Column(schema.FieldIndices("id")[0]).ValueStr(0))
			}
		}
	}
	if !maps.Equal(counts, map[string]int64{"table1": 3, "table3": 2, "table3_child1": 4}) || !slices.Equal(ids, []string{"id-1", "id-2", "id-3"}) {
		t.Errorf("got the counts %v and ids %v", counts, ids)
	}
	if err := destination.Write(t.Context(), slices.Values(messages)); err != nil {
		t.Error(err)
	}
	// memdb cannot delete, and its refusal shows that it has read the message.
	wantError(t, destination.Write(t.Context(), slices.Values([]plugin.Message{plugin.DeleteRecord{Table: "table1"}})), "Unknown request message type")
	for _, client := range []*Client{source, destination} {
		if err := client.Close(context.Background()); err != nil {
			t.Error(err)
		}
	}
}
