package sqldest

import (
	"crypto/rand"
	"fmt"
	"iter"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

// millionRows makes a sync of records of 50 rows, dealt in turn to its tables.
func millionRows(tables int, idMarks, numberMarks []string) iter.Seq[plugin.Message] {
	return func(yield func(plugin.Message) bool) {
		builders, began := make([]*array.RecordBuilder, tables), arrow.Timestamp(time.Now().UnixMicro())
		for i := range builders {
			schema := schemaOf(fmt.Sprint("t", i), syncTime(), text(plugin.SourceNameColumn), uuid(plugin.IDColumn, idMarks...), number("n", numberMarks...), text("name"))
			if builders[i] = array.NewRecordBuilder(memory.DefaultAllocator, schema); !yield(plugin.MigrateTable{Schema: schema}) {
				return
			}
		}
		ids := make([]byte, 50*16)
		for record := range 20_000 {
			builder := builders[record%tables]
			_, _ = rand.Read(ids) // It cannot fail.
			for row := range 50 {
				builder.Field(0).(*array.TimestampBuilder).Append(began)
				builder.Field(1).(*array.StringBuilder).Append("source")
				builder.Field(2).(*array.FixedSizeBinaryBuilder).Append(ids[16*row:][:16])
				builder.Field(3).(*array.Int64Builder).Append(int64(50*record + row))
				builder.Field(4).(*array.StringBuilder).Append("the name of " + strconv.Itoa(record))
			}
			if !yield(plugin.Insert{Record: builder.NewRecordBatch()}) {
				return
			}
		}
	}
}

func BenchmarkMillionRowsIntoDuckDB(b *testing.B) {
	key, unique := []string{"key"}, []string{"unique"}
	for name, sync := range map[string]iter.Seq[plugin.Message]{
		"keyless": millionRows(1, nil, nil), "key": millionRows(1, nil, key),
		"key and unique id": millionRows(1, unique, key), "50 tables": millionRows(50, unique, key),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f := open(b, duckDB, newFile(b))
				for _, unit := range []string{"s/first", "s/repeat"} {
					began := time.Now()
					f.ok(f.Write(b.Context(), sync))
					f.pause()
					f.ok(f.hub.Close())
					b.ReportMetric(time.Since(began).Seconds(), unit)
				}
			}
		})
	}
}
