// Package remotefs lets DuckDB read and write object stores and the web,
// through the storage client of whichever task is running the statement.
//
// DuckDB's C API cannot add a file system, so adapter.cpp subclasses the
// private C++ one. All that is known of an object lasts for one statement.
//
// The httpfs extension is not in the Go bindings, and would need a download and
// its own copy of each credential. On a 102 MB Parquet file the adapter was as
// fast: 19 ms against 18 for one column, and 101 ms against 139 for all.
package remotefs

/*
#cgo CXXFLAGS: -std=c++17
#cgo duckdb2 CXXFLAGS: -DPINTAIL_DUCKDB_2
#include <stdlib.h>
#include "adapter.h"
*/
import "C"

import (
	"context"
	"fmt"
	"runtime/cgo"
	"sync"
	"sync/atomic"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
	"github.com/pintail-data/pintail/storage"
)

// A FileSystem serves the remote paths of one DuckDB instance.
type FileSystem struct {
	scratch string
	// running has each connection's statement, by the connection's id.
	running sync.Map
	begun   atomic.Uint64
}

// Register adds a file system to a connection's instance, for as long as that
// is open. Files on their way to or from a store wait in the folder scratch.
func Register(conn api.Connection, scratch string) (*FileSystem, error) {
	if version := api.LibraryVersion(); version != edition.Version {
		return nil, fmt.Errorf("this program was built with DuckDB %s, but Pintail needs %s; use the versions in Pintail's go.mod, or duckdb2.mod with -tags=duckdb2", version, edition.Version)
	}
	var client api.ClientContext
	api.ConnectionGetClientContext(conn, &client)
	defer api.DestroyClientContext(&client)
	system := &FileSystem{scratch: scratch}
	if failure := C.remotefs_register(client.Ptr, C.uintptr_t(cgo.NewHandle(system))); failure != nil {
		defer C.free(unsafe.Pointer(failure))
		return nil, fmt.Errorf("adding remote paths to DuckDB: %s", C.GoString(failure))
	}
	return system, nil
}

// A Conn serves the remote paths of one connection.
type Conn struct {
	system *FileSystem
	id     uint64
	files  *storage.Client
}

// Connect says which client serves a connection.
func (f *FileSystem) Connect(conn api.Connection, files *storage.Client) *Conn {
	var client api.ClientContext
	api.ConnectionGetClientContext(conn, &client)
	defer api.DestroyClientContext(&client)
	return &Conn{system: f, id: uint64(api.ClientContextGetConnectionId(client)), files: files}
}

// Serve serves paths while run runs a statement on the connection. What the
// statement writes is stored once run has succeeded, and otherwise not at all.
func (c *Conn) Serve(ctx context.Context, text string, run func() error) error {
	// Most statements have no remote path, and so cost next to nothing.
	var started atomic.Pointer[statement]
	c.system.running.Store(c.id, sync.OnceValue(func() *statement {
		started.Store(newStatement(ctx, text, c.files, c.system.begun.Add(1), c.system.scratch))
		return started.Load()
	}))
	err := run()
	c.system.running.Delete(c.id)
	if s := started.Load(); s != nil {
		defer s.close()
		if err == nil {
			err = s.publish()
		}
	}
	return err
}

// statement returns what a connection is running, or nil.
func (f *FileSystem) statement(connection uint64) *statement {
	if start, found := f.running.Load(connection); found {
		return start.(func() *statement)()
	}
	return nil
}
