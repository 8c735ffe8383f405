package cloudquery

import (
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// A stamper adds a sync's own columns to tables, and sets their keys, for one destination.
type stamper struct {
	config *spec.Destination
	// fields are the sync's columns: its time, and then one for each of texts.
	fields []arrow.Field
	start  arrow.Timestamp
	texts  []string

	layouts map[string]*layout
	// migrated has each table as it was made, where its rows may claim another key.
	migrated map[string]*arrow.Schema
}

// A layout says how the records of one table are stamped.
type layout struct {
	original, stamped *arrow.Schema
	// origins places each stamped column among the sync's columns followed by the record's.
	origins []int
	// constants are the sync's columns, as long as the latest record.
	constants []arrow.Array
}

func newStamper(config *spec.Destination, source, syncID string, start time.Time) *stamper {
	s := &stamper{
		config: config, start: arrow.Timestamp(start.UnixMicro()), texts: []string{source},
		layouts: map[string]*layout{}, migrated: map[string]*arrow.Schema{},
		fields: []arrow.Field{
			{Name: plugin.SyncTimeColumn, Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
			{Name: plugin.SourceNameColumn, Type: arrow.BinaryTypes.String, Nullable: true},
		},
	}
	if config.SyncGroupID != "" {
		key := arrow.MetadataFrom(map[string]string{plugin.PrimaryKeyKey: "true"})
		s.fields = append(s.fields, arrow.Field{Name: plugin.SyncGroupIDColumn, Type: arrow.BinaryTypes.String, Metadata: key})
		s.texts = append(s.texts, strings.NewReplacer(
			"{{SYNC_ID}}", syncID, "{{YEAR}}", start.Format("2006"), "{{MONTH}}", start.Format("01"),
			"{{DAY}}", start.Format("02"), "{{HOUR}}", start.Format("15"), "{{MINUTE}}", start.Format("04"),
		).Replace(config.SyncGroupID))
	}
	return s
}

// migrate returns a table with the sync's columns. Its key holds for the rows
// that follow: with deterministic_cq_id, the Go SDK moves the key here alone.
func (s *stamper) migrate(schema *arrow.Schema) *arrow.Schema {
	name := plugin.TableName(schema)
	s.migrated[name], s.layouts[name] = schema, nil
	return s.layoutOf(schema).stamped
}

// stamp returns a record with the sync's columns. It copies no data.
func (s *stamper) stamp(record arrow.RecordBatch) arrow.RecordBatch {
	l, rows := s.layoutOf(record.Schema()), int(record.NumRows())
	if l.constants == nil || l.constants[0].Len() != rows {
		l.constants = s.constants(rows)
	}
	columns := make([]arrow.Array, len(l.origins))
	for i, origin := range l.origins {
		if origin < len(l.constants) {
			columns[i] = l.constants[origin]
		} else {
			columns[i] = record.Column(origin - len(l.constants))
		}
	}
	return array.NewRecordBatch(l.stamped, columns, record.NumRows())
}

func (s *stamper) constants(rows int) []arrow.Array {
	times := array.NewTimestampBuilder(memory.DefaultAllocator, s.fields[0].Type.(*arrow.TimestampType))
	times.AppendValues(slices.Repeat([]arrow.Timestamp{s.start}, rows), nil)
	columns := []arrow.Array{times.NewArray()}
	for _, text := range s.texts {
		texts := array.NewStringBuilder(memory.DefaultAllocator)
		texts.ReserveData(rows * len(text))
		texts.AppendValues(slices.Repeat([]string{text}, rows), nil)
		columns = append(columns, texts.NewArray())
	}
	return columns
}

func (s *stamper) layoutOf(schema *arrow.Schema) *layout {
	name := plugin.TableName(schema)
	l := s.layouts[name]
	if l == nil || !l.original.Equal(schema) {
		l = s.newLayout(schema)
		s.layouts[name] = l
	}
	l.original = schema // The same pointer is quick to compare next time.
	return l
}

func (s *stamper) newLayout(schema *arrow.Schema) *layout {
	all := slices.Concat(s.fields, schema.Fields())
	if migrated := s.migrated[plugin.TableName(schema)]; migrated != nil {
		for i := len(s.fields); i < len(all); i++ {
			if declared, found := migrated.FieldsByName(all[i].Name); found && arrow.TypeEqual(declared[0].Type, all[i].Type) {
				all[i].Metadata = declared[0].Metadata
			}
		}
	}
	var origins []int
	for i, field := range s.fields {
		if !schema.HasField(field.Name) {
			origins = append(origins, i)
		}
	}
	for i := len(s.fields); i < len(all); i++ {
		origin := i
		if s.config.WriteMode == spec.OverwriteDeleteStale {
			// A source's own values for the sync's columns would make fresh rows look stale.
			origin = slices.IndexFunc(all, func(field arrow.Field) bool { return field.Name == all[i].Name })
		}
		origins = append(origins, origin)
	}
	fields := make([]arrow.Field, len(origins))
	for i, origin := range origins {
		fields[i] = s.keyed(all[origin])
	}
	return &layout{stamped: arrow.NewSchema(fields, new(schema.Metadata())), origins: origins}
}

// keyed returns a field with the constraints that write_mode and pk_mode leave it.
func (s *stamper) keyed(field arrow.Field) arrow.Field {
	marks := field.Metadata.ToMap()
	switch {
	case s.config.WriteMode == spec.Append:
		delete(marks, plugin.PrimaryKeyKey)
		delete(marks, plugin.UniqueKey)
	case s.config.KeyByID && field.Name == plugin.IDColumn:
		marks[plugin.PrimaryKeyKey] = "true"
	case s.config.KeyByID:
		delete(marks, plugin.PrimaryKeyKey)
	}
	field.Metadata = arrow.MetadataFrom(marks)
	return field
}
