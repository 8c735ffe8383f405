package cloudquery

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// summary returns the row that send_sync_summary adds, in the official CLI's columns.
func (t *transfer) summary(destination *spec.Destination) (arrow.RecordBatch, error) {
	var total int64
	var rows, failures dag.Object
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(t.tables.byName)), func(name string) bool { return name == "" })
	for _, name := range names {
		table := t.tables.byName[name]
		total += table.Rows
		rows.Set(name, table.Rows)
		failures.Set(name, table.Errors)
	}
	text, count, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Uint64, arrow.PrimitiveTypes.Int64
	document := arrow.BinaryTypes.Binary
	var fields []arrow.Field
	row := map[string]any{}
	for _, column := range []struct {
		name  string
		kind  arrow.DataType
		value any
	}{
		{"cli_version", text, "pintail"},
		{"destination_errors", count, 0},
		{"destination_name", text, destination.Name},
		{"destination_path", text, destination.Path},
		{"destination_version", text, destination.Version},
		{"destination_warnings", count, nil},
		{"resources", count, total},
		{"source_errors", count, t.tables.errorCount()},
		{"source_name", text, t.config.Name},
		{"source_path", text, t.config.Path},
		{"source_version", text, t.config.Version},
		{"source_warnings", count, nil},
		{"source_tables", arrow.ListOf(text), names},
		{"sync_id", text, t.id},
		{"sync_duration_ms", count, time.Since(t.start).Milliseconds()},
		{"shard_num", number, nil},
		{"shard_total", number, nil},
		{"resources_per_table", document, dag.AppendJSON(nil, &rows)},
		{"errors_per_table", document, dag.AppendJSON(nil, &failures)},
		{"durations_per_table_ms", document, nil},
	} {
		field := arrow.Field{Name: column.name, Type: column.kind, Nullable: true}
		if column.kind == document {
			field.Metadata = arrow.NewMetadata([]string{"ARROW:extension:name", "ARROW:extension:metadata"}, []string{"json", "json-serialized"})
		}
		fields, row[column.name] = append(fields, field), column.value
	}
	encoded, err := json.Marshal([]any{row})
	if err != nil {
		return nil, err
	}
	name := arrow.MetadataFrom(map[string]string{plugin.TableNameKey: "cloudquery_sync_summaries"})
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, &name), bytes.NewReader(encoded))
	return record, err
}
