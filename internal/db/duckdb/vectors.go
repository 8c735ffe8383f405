package duckdb

import (
	"context"
	"sync"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
)

// A Scanner is a connection that gives results as DuckDB holds them, for a
// caller that cannot afford a Go value for each cell. Every Conn of this driver is one.
type Scanner interface {
	// Run takes a *VectorSink too.
	Run(ctx context.Context, statement string, args []any, sink database.RowSink) error
	// Signature binds a query, and does not run it.
	Signature(ctx context.Context, query string) (Signature, error)
	Close() error
}

// A Column is a column of a result. Its name need not be distinct.
type Column struct {
	Name string
	Type sqltext.Type
	// Unreadable says that no Vector can give its values.
	Unreadable bool
}

// A Signature is what a query takes and gives.
type Signature struct {
	// Parameters has the types of those that DuckDB could infer, by their names, such as "1".
	Parameters map[string]sqltext.Type
	// Columns is nil if they depend on the parameters' values.
	Columns []Column
}

func (l *link) Signature(ctx context.Context, query string) (found Signature, err error) {
	bind := func() error {
		defer l.interruptOn(ctx)()
		var prepared api.PreparedStatement
		defer api.DestroyPrepare(&prepared)
		if api.Prepare(l.handle, query, &prepared) == api.StateError {
			return newStatementError(api.PrepareError(prepared))
		}
		found = signatureOf(prepared)
		return nil
	}
	if l.remote == nil {
		err = bind()
	} else {
		err = l.remote.Serve(ctx, query, bind)
	}
	return found, err
}

func signatureOf(prepared api.PreparedStatement) Signature {
	found := Signature{Parameters: map[string]sqltext.Type{}}
	for i := api.IdxT(1); i <= api.NParams(prepared); i++ {
		if api.ParamType(prepared, i) != api.TypeInvalid {
			found.Parameters[api.ParameterName(prepared, i)] = newDecoder(api.ParamLogicalType(prepared, i)).kind
		}
	}
	for i := range api.PreparedStatementColumnCount(prepared) {
		if api.PreparedStatementColumnType(prepared, i) == api.TypeInvalid {
			return Signature{Parameters: found.Parameters}
		}
		d := newDecoder(api.PreparedStatementColumnLogicalType(prepared, i))
		found.Columns = append(found.Columns, Column{api.PreparedStatementColumnName(prepared, i), d.kind, d.unreadable != ""})
	}
	return found
}

// A VectorSink receives a result a chunk at a time. The vectors last until Chunk returns.
type VectorSink struct {
	database.RowSink
	Start func([]Column) error
	Chunk func(vectors []Vector, rows uint64) error
}

func (s *VectorSink) read(ctx context.Context, result *api.Result) error {
	count := api.ColumnCount(result)
	columns, decoders := make([]Column, count), make([]decoder, count)
	for i := range count {
		decoders[i] = newDecoder(api.ColumnLogicalType(result, i))
		columns[i] = Column{api.ColumnName(result, i), decoders[i].kind, decoders[i].unreadable != ""}
	}
	if err := s.Start(columns); err != nil {
		return err
	}
	vectors := make([]Vector, count)
	return eachChunk(ctx, result, func(chunk api.DataChunk) error {
		for i := range count {
			vectors[i] = newVector(api.DataChunkGetVector(chunk, i))
		}
		return s.Chunk(vectors, uint64(api.DataChunkGetSize(chunk)))
	})
}

// A Vector is the values of one column in a chunk.
type Vector struct {
	raw            api.Vector
	data, validity unsafe.Pointer
}

func newVector(raw api.Vector) Vector {
	return Vector{raw, api.VectorGetData(raw), api.VectorGetValidity(raw)}
}

// At returns a row of a vector that is stored as an array of T.
func At[T any](v *Vector, row uint64) T { return at[T](v.data, row) }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row uint64) bool {
	return v.validity != nil && at[uint64](v.validity, row/64)&(1<<(row%64)) == 0
}

// Bytes returns a text or a blob without copying it.
func (v *Vector) Bytes(row uint64) []byte {
	const size, longestInline = 16, 12
	entry := unsafe.Add(v.data, row*size)
	length := *(*uint32)(entry)
	if length <= longestInline {
		return unsafe.Slice((*byte)(unsafe.Add(entry, 4)), length)
	}
	return unsafe.Slice(*(**byte)(unsafe.Add(entry, 8)), length)
}

// Items returns the vector of a list's items, and a way to find each row's among them.
func (v *Vector) Items() (*Vector, func(row uint64) (offset, length uint64)) {
	logical := api.VectorGetColumnType(v.raw)
	defer api.DestroyLogicalType(&logical)
	if api.GetTypeId(logical) == api.TypeArray {
		size := uint64(api.ArrayTypeArraySize(logical))
		return new(newVector(api.ArrayVectorGetChild(v.raw))), func(row uint64) (uint64, uint64) { return row * size, size }
	}
	return new(newVector(api.ListVectorGetChild(v.raw))), func(row uint64) (uint64, uint64) {
		items := at[extent](v.data, row)
		return items.offset, items.length
	}
}

// Values returns a way to read rows as values of package dag.
func (v *Vector) Values() func(row uint64) any {
	return newDecoder(api.VectorGetColumnType(v.raw)).open(v.raw)
}

// emptyInstance holds no data and can reach no file, so one serves the whole process.
var emptyInstance = sync.OnceValues(func() (*instance, error) {
	empty, err := start(database.InMemory, map[string]string{
		"enable_external_access": "false", "autoload_known_extensions": "false", "threads": "1", "memory_limit": "256MiB",
	})
	if err == nil {
		err = empty.control.exec(context.Background(), "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'")
	}
	return empty, err
})

// ConnectEmpty connects to a database with nothing in it, for queries that read nothing.
func ConnectEmpty() (Scanner, error) {
	empty, err := emptyInstance()
	if err != nil {
		return nil, err
	}
	made, err := newLink(empty.db)
	return emptyConn{made}, err
}

type emptyConn struct{ *link }

func (c emptyConn) Run(ctx context.Context, statement string, args []any, sink database.RowSink) error {
	return c.run(ctx, statement, args, sink)
}

func (c emptyConn) Close() error {
	c.close()
	return nil
}
