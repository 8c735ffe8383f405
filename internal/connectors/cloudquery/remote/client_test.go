package remote

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
	"github.com/pintail-data/pintail/internal/lib/porttest"
)

func sharedMessages() []plugin.Message {
	return []plugin.Message{
		plugin.Insert{Record: rows("a", "1", "2")},
		plugin.Insert{Record: rows("b", strings.Repeat("more than gRPC's default limit", 200_000))},
		plugin.Insert{Record: rows("a", "3")},
		plugin.DeleteRecord{Table: "a", Relations: []plugin.Relation{{Table: "b", Parent: "a"}}, Where: []plugin.PredicateGroup{
			{Any: true, Predicates: []plugin.Predicate{{Column: "key", Value: rows("a", "1")}, {Column: "key", Value: rows("a", "2")}}}, {},
		}},
	}
}

func serveStore(t *testing.T, s *store) (client *Client, stop func() error) {
	address, stop, err := Serve(s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stop() })
	client = must(Dial(t.Context(), address))
	t.Cleanup(func() { _ = client.Close(context.Background()) })
	return client, stop
}

func TestSyncCarriesEveryMessage(t *testing.T) {
	want := append(sharedMessages(), plugin.MigrateTable{Schema: table("a")}, plugin.TableError{Table: "a", Message: "no"})
	request := plugin.SyncRequest{
		Tables: []string{"a", "*"}, SkipTables: []string{"b"}, DeterministicCQID: true, StateTable: "state", StateAddress: "there",
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer ServeSource(sourceFunc(func(got plugin.SyncRequest, emit func(plugin.Message) error) (err error) {
		if !reflect.DeepEqual(got, request) {
			t.Errorf("got the request %+v", got)
		}
		for _, message := range want {
			err = errors.Join(err, emit(message))
		}
		return errors.Join(err, errors.New("token expired"))
	}), listener)()
	got, err := collect(t, open(t, Launch{}, "grpc", listener.Addr().String()), request)
	wantError(t, err, "token expired")
	if describe(got...) != describe(want...) {
		t.Errorf("got %.2000s", describe(got...))
	}
}

func TestServedDestinationIsWrittenAndRead(t *testing.T) {
	var s store
	client, stop := serveStore(t, &s)
	want := append(sharedMessages(), plugin.MigrateTable{Schema: table("a"), Force: true},
		plugin.DeleteStale{Table: "a", SourceName: "it", SyncTime: time.Unix(1e9, 5000).UTC()})
	if err := client.Write(t.Context(), slices.Values(want)); err != nil {
		t.Fatal(err)
	}
	var keys []string
	err := client.Read(t.Context(), table("a"), func(record arrow.RecordBatch) error {
		keys = append(keys, record.Column(0).String())
		return nil
	})
	if err := errors.Join(err, stop()); err != nil || !slices.Equal(keys, []string{`["1" "2"]`, `["3"]`}) {
		t.Errorf("read %v, %v", keys, err)
	}
	if describe(s.messages...) != describe(want...) {
		t.Errorf("got %.2000s", describe(s.messages...))
	}
	wantError(t, client.Write(t.Context(), slices.Values(want)), "unavailable")
}

func TestCancelledWriteIsNotCompleted(t *testing.T) {
	var s store
	client, stop := serveStore(t, &s)
	ctx, cancel := context.WithCancelCause(t.Context())
	wantError(t, client.Write(ctx, func(yield func(plugin.Message) bool) {
		yield(plugin.Insert{Record: rows("a", "1")})
		cancel(errors.New("the source failed"))
	}), "the source failed")
	if err := stop(); err != nil || s.messages != nil {
		t.Errorf("stored %v, %v", s.messages, err)
	}
}

func TestRefusedWriteStopsTheMessages(t *testing.T) {
	client, _ := serveStore(t, &store{refusal: errors.New("disk full")})
	wantError(t, client.Write(t.Context(), func(yield func(plugin.Message) bool) {
		for yield(plugin.Insert{Record: rows("a", "1")}) {
			time.Sleep(time.Millisecond)
		}
	}), "disk full")
}

func TestOpenWhereThereIsNoPlugin(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	for _, c := range []struct{ registry, path, want string }{
		{"grpc", "127.0.0.1:" + strconv.Itoa(must(porttest.Reserve())), "refused"},
		{"grpc", silent.Addr().String(), "no CloudQuery plugin answers at " + silent.Addr().String()},
		{"local", filepath.Join(t.TempDir(), "missing"), "no such file"},
		{"docker", "image", "engine: cli"},
	} {
		_, err := Open(t.Context(), Launch{StartLimit: 500 * time.Millisecond}, &spec.Plugin{Registry: c.registry, Path: c.path})
		wantError(t, err, c.want)
	}
}
