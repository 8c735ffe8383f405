package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/remote"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

const (
	// rowsPerMessage is the batch size of CloudQuery's Go SDK.
	rowsPerMessage = 50
	comics         = 3000
	comicsAtOnce   = 10
)

// syncWorkloads time syncs from servers that last as long as this program.
func syncWorkloads() []workload {
	const discarding = "Reading and discarding them"
	return []workload{
		{"Sync 1M keyed rows from a gRPC plugin into DuckDB, 50 a message", discarding, 2, syncPlugin(1_000_000, spec.OverwriteDeleteStale)},
		{"Sync 1M rows from a gRPC plugin into DuckDB with `append`", discarding, 2, syncPlugin(1_000_000, spec.Append)},
		{"Sync 3,000 comics into SQLite, 20 ms away", "The delay alone, ten at a time", 1.2, syncComics},
	}
}

// writeSpec writes a spec file, and returns the command that syncs it into an empty database.
func writeSpec(dir, source, destination, mode string) ([]string, error) {
	text := fmt.Sprintf(`kind: source
spec: {name: bench, tables: ["*"], destinations: [out], %s}
---
kind: destination
spec: {name: out, path: cloudquery/%s, version: v1.0.0, write_mode: %s, spec: {connection_string: floor/out.db}}
`, source, destination, mode)
	return []string{"pintail", "sync", "spec.yml"}, os.WriteFile(filepath.Join(dir, "spec.yml"), []byte(text), 0o644)
}

func syncComics(dir string) (pintail, floor []string, err error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		writeComic(w, strings.Split(r.URL.Path, "/")[1], comics)
	}))
	pintail, err = writeSpec(dir, fmt.Sprintf("path: cloudquery/xkcd, version: v1.0.6, spec: {base_url: %q}", server.URL), "sqlite", spec.OverwriteDeleteStale)
	// One request finds the newest comic before the rest can start.
	delay := latency * (1 + comics/comicsAtOnce)
	return pintail, []string{"sleep", fmt.Sprint(delay.Seconds())}, err
}

// writeComic gives the comic that a step of a path names, or else the newest.
func writeComic(w http.ResponseWriter, step string, newest int) {
	number, err := strconv.Atoi(step)
	if err != nil {
		number = newest
	}
	_, _ = fmt.Fprintf(w, `{"num": %d, "year": "2020", "month": "1", "day": "2", "link": "", "news": "", "title": "Comic %[1]d",
			"safe_title": "Comic %[1]d", "img": "/%[1]d.png", "alt": "A caption", "transcript": %q}`, number, strings.Repeat("Some words. ", 60))
}

func syncPlugin(rows int, mode string) func(string) ([]string, []string, error) {
	return func(dir string) (pintail, floor []string, err error) {
		self, err := os.Executable()
		if err != nil {
			return nil, nil, err
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, err
		}
		remote.ServeSource(orderSource(rows), listener)
		address := listener.Addr().String()
		pintail, err = writeSpec(dir, fmt.Sprintf("registry: grpc, path: %q", address), "duckdb", mode)
		return pintail, []string{self, "-discard", address}, err
	}
}

// discardAndExit decodes all of a plugin's records, and keeps none.
func discardAndExit(address string) error {
	ctx := context.Background()
	client, err := remote.Open(ctx, remote.Launch{}, &spec.Plugin{Registry: "grpc", Path: address})
	if err == nil {
		err = client.Sync(ctx, plugin.SyncRequest{Tables: []string{"*"}}, func(plugin.Message) error { return nil })
	}
	if err == nil {
		os.Exit(0)
	}
	return err
}

// An orderSource makes that many rows as it sends them.
type orderSource int

func (orderSource) Close(context.Context) error { return nil }

func (rows orderSource) Sync(_ context.Context, _ plugin.SyncRequest, emit func(plugin.Message) error) error {
	schema := orderSchema()
	err := emit(plugin.MigrateTable{Schema: schema})
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for first := 0; first < int(rows) && err == nil; first += rowsPerMessage {
		for id := first; id < first+rowsPerMessage; id++ {
			appendOrder(builder, int64(id))
		}
		err = emit(plugin.Insert{Record: builder.NewRecordBatch()})
	}
	return err
}

func orderSchema() *arrow.Schema {
	const extension = "ARROW:extension:name"
	uuidType := &arrow.FixedSizeBinaryType{ByteWidth: 16}
	table := arrow.MetadataFrom(map[string]string{plugin.TableNameKey: "orders"})
	return arrow.NewSchema([]arrow.Field{
		{Name: plugin.IDColumn, Type: uuidType, Metadata: arrow.MetadataFrom(map[string]string{extension: "uuid", plugin.UniqueKey: "true"})},
		{Name: plugin.ParentIDColumn, Type: uuidType, Nullable: true, Metadata: arrow.MetadataFrom(map[string]string{extension: "uuid"})},
		{Name: "id", Type: arrow.PrimitiveTypes.Int64, Metadata: arrow.MetadataFrom(map[string]string{plugin.PrimaryKeyKey: "true"})},
		{Name: "customer", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "amount", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
		{Name: "paid", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
		{Name: "placed", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
	}, &table)
}

func appendOrder(b *array.RecordBuilder, id int64) {
	random := uuid.New()
	b.Field(0).(*array.FixedSizeBinaryBuilder).Append(random[:])
	b.Field(1).AppendNull()
	b.Field(2).(*array.Int64Builder).Append(id)
	b.Field(3).(*array.StringBuilder).Append("customer-" + strconv.FormatInt(id%9973, 10))
	b.Field(4).(*array.Float64Builder).Append(float64(id%100_000) / 100)
	b.Field(5).(*array.BooleanBuilder).Append(id%3 != 0)
	b.Field(6).(*array.TimestampBuilder).Append(arrow.Timestamp(1_700_000_000_000_000 + id*1_000_000))
}
