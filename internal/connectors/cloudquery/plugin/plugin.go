// Package plugin is what a sync asks of sources and destinations, whether they
// run in this process or in another.
package plugin

import (
	"context"
	"iter"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Keys of the Arrow metadata in which CloudQuery describes tables and columns.
const (
	TableNameKey   = "cq:table_name"
	ParentKey      = "cq:table_depends_on"
	PrimaryKeyKey  = "cq:extension:primary_key"
	UniqueKey      = "cq:extension:unique"
	IncrementalKey = "cq:extension:incremental"
)

// Columns that CloudQuery adds to every table.
const (
	IDColumn          = "_cq_id"
	ParentIDColumn    = "_cq_parent_id"
	SyncTimeColumn    = "_cq_sync_time"
	SourceNameColumn  = "_cq_source_name"
	SyncGroupIDColumn = "_cq_sync_group_id"
)

// A Source gives tables and their rows.
type Source interface {
	// Sync gives emit each message in turn, and stops at its first error.
	Sync(ctx context.Context, request SyncRequest, emit func(Message) error) error
	Close(ctx context.Context) error
}

// A SyncRequest says which tables to sync.
type SyncRequest struct {
	Tables, SkipTables                     []string
	SkipDependentTables, DeterministicCQID bool
	// StateTable, if set, is where the source keeps its cursors, in the plugin
	// that listens at StateAddress.
	StateTable, StateAddress string
}

// A Destination stores tables. Write and Read may be called many times, and at once.
type Destination interface {
	// Write applies messages in order, and returns once all are on disk. If ctx
	// ends first, the sync has failed. A table with key columns is upserted.
	Write(ctx context.Context, messages iter.Seq[Message]) error
	// Read gives emit a table's rows, in the given schema.
	Read(ctx context.Context, table *arrow.Schema, emit func(arrow.RecordBatch) error) error
	Close(ctx context.Context) error
}

// A Message is one of the types below. Records are left to the garbage
// collector, so nobody retains or releases them.
type Message interface{ isMessage() }

// MigrateTable makes a table, or brings it up to a schema.
type MigrateTable struct {
	Schema *arrow.Schema
	// Force allows a change that loses the table's rows.
	Force bool
}

// Insert adds rows to the table that the record's schema names.
type Insert struct{ Record arrow.RecordBatch }

// DeleteStale removes the rows that a source wrote before a sync began.
type DeleteStale struct {
	Table, SourceName string
	SyncTime          time.Time
}

// DeleteRecord removes the rows that meet all of Where, and their children.
type DeleteRecord struct {
	Table     string
	Where     []PredicateGroup
	Relations []Relation
}

// A PredicateGroup holds if all its predicates do, or with Any, if one does.
type PredicateGroup struct {
	Any        bool
	Predicates []Predicate
}

// A Predicate holds where a column equals the one value of a record.
type Predicate struct {
	Column string
	Value  arrow.RecordBatch
}

// A Relation says that a table's _cq_parent_id refers to its parent's _cq_id.
type Relation struct{ Table, Parent string }

// TableError says that a source could not give all of a table. An empty Table
// means that it is not known which.
type TableError struct{ Table, Message string }

func (MigrateTable) isMessage() {}
func (Insert) isMessage()       {}
func (DeleteStale) isMessage()  {}
func (DeleteRecord) isMessage() {}
func (TableError) isMessage()   {}

// TableName gives the name of the table that a schema describes.
func TableName(schema *arrow.Schema) string {
	name, _ := schema.Metadata().GetValue(TableNameKey)
	return name
}
