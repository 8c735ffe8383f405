// Package rowcount counts a DuckDB query's rows while it runs. DuckDB's own
// progress has only guesses at how many rows a text file holds.
package rowcount

// void pintailCountRows(void *info, void *input, void *output);
import "C"

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"
)

const function = "_pintail_count"

// listeners has a func(rows int) for each id. A callback from C can reach nothing but the package's variables.
var listeners sync.Map

// Register gives a connection's database the function that Condition calls.
func Register(conn api.Connection) error {
	count, id, flag := api.CreateScalarFunction(), api.CreateLogicalType(api.TypeBigInt), api.CreateLogicalType(api.TypeBoolean)
	defer api.DestroyScalarFunction(&count)
	defer api.DestroyLogicalType(&id)
	defer api.DestroyLogicalType(&flag)
	api.ScalarFunctionSetName(count, function)
	api.ScalarFunctionAddParameter(count, id)
	api.ScalarFunctionSetReturnType(count, flag)
	api.ScalarFunctionSetVolatile(count)
	api.ScalarFunctionSetFunction(count, C.pintailCountRows)
	if api.RegisterScalarFunction(conn, count) == api.StateError {
		return errors.New("DuckDB did not accept the function " + function)
	}
	return nil
}

// Condition returns SQL that is true of every row, and tells listener of them, a chunk at a time, until stop is called.
func Condition(listener func(rows int)) (sql string, stop func()) {
	id := rand.Int64()
	listeners.Store(id, listener)
	return fmt.Sprintf("%s(%d)", function, id), func() { listeners.Delete(id) }
}

//export pintailCountRows
func pintailCountRows(info, input, output unsafe.Pointer) {
	_ = info // cgo needs a name for each parameter.
	chunk := api.DataChunk{Ptr: input}
	results := unsafe.Slice((*bool)(api.VectorGetData(api.Vector{Ptr: output})), api.DataChunkGetSize(chunk))
	if len(results) == 0 {
		return
	}
	for i := range results {
		results[i] = true
	}
	if listener, found := listeners.Load(*(*int64)(api.VectorGetData(api.DataChunkGetVector(chunk, 0)))); found {
		listener.(func(int))(len(results))
	}
}
