package sqlite

/*
#include <stdint.h>

// go-sqlite3 compiles SQLite, but does not share its header.
typedef struct sqlite3_stmt sqlite3_stmt;
int sqlite3_bind_int64(sqlite3_stmt *, int, long long);
int sqlite3_bind_double(sqlite3_stmt *, int, double);
int sqlite3_bind_text64(sqlite3_stmt *, int, const char *, unsigned long long, void (*)(void *), unsigned char);
int sqlite3_bind_blob64(sqlite3_stmt *, int, const void *, unsigned long long, void (*)(void *));
int sqlite3_step(sqlite3_stmt *);
int sqlite3_reset(sqlite3_stmt *);
int sqlite3_clear_bindings(sqlite3_stmt *);
void *sqlite3_db_handle(sqlite3_stmt *);
const char *sqlite3_errmsg(void *);

enum { NULL_CELL, INTEGER_CELL, REAL_CELL, TEXT_CELL, BLOB_CELL };

// A cell's number is an integer, a float's bits, or where its bytes start.
typedef struct { int64_t number, length; int class; } cell;

static int bind_cell(sqlite3_stmt *statement, int position, cell c, const char *data) {
	const unsigned char utf8 = 1;
	union { int64_t bits; double value; } real = { c.number };
	switch (c.class) {
	case INTEGER_CELL: return sqlite3_bind_int64(statement, position, c.number);
	case REAL_CELL: return sqlite3_bind_double(statement, position, real.value);
	case TEXT_CELL: return sqlite3_bind_text64(statement, position, data + c.number, c.length, 0, utf8);
	case BLOB_CELL: return sqlite3_bind_blob64(statement, position, data + c.number, c.length, 0);
	}
	return 0; // What is not bound is NULL.
}

// run_with returns SQLite's message if it fails. It keeps no pointer to data.
static const char *run_with(sqlite3_stmt *statement, const cell *cells, int count, const char *data) {
	int failed = 0;
	for (int i = 0; i < count && !failed; i++) failed = bind_cell(statement, i + 1, cells[i], data);
	if (!failed) {
		sqlite3_step(statement);
		failed = sqlite3_reset(statement);
	}
	sqlite3_clear_bindings(statement);
	return failed ? sqlite3_errmsg(sqlite3_db_handle(statement)) : 0;
}
*/
import "C"

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/mattn/go-sqlite3"
)

// cells are values to be bound in one call to C. go-sqlite3 would need each in
// an interface, which doubles the time of a load.
type cells struct {
	all  []C.cell
	data []byte
}

// reset makes room for some values, each NULL.
func (c *cells) reset(count int) {
	c.all = slices.Grow(c.all[:0], count)[:count]
	clear(c.all)
	c.data = append(c.data[:0], 0) // Empty text too needs an address.
}

func (c *cells) setInteger(at int, value int64) {
	c.all[at] = C.cell{class: C.INTEGER_CELL, number: C.int64_t(value)}
}

func (c *cells) setReal(at int, value float64) {
	c.all[at] = C.cell{class: C.REAL_CELL, number: C.int64_t(math.Float64bits(value))}
}

func (c *cells) setText(at int, value []byte) { c.setBytes(at, C.TEXT_CELL, value) }

func (c *cells) setBlob(at int, value []byte) { c.setBytes(at, C.BLOB_CELL, value) }

func (c *cells) setBytes(at int, class C.int, value []byte) {
	c.all[at] = C.cell{class: class, number: C.int64_t(len(c.data)), length: C.int64_t(len(value))}
	c.data = append(c.data, value...)
}

// run runs a statement with a stretch of the values.
func (c *cells) run(statement *sqlite3.SQLiteStmt, from, count int) error {
	handle := (*C.sqlite3_stmt)(reflect.ValueOf(statement).Elem().FieldByName("s").UnsafePointer())
	if message := C.run_with(handle, &c.all[from], C.int(count), (*C.char)(unsafe.Pointer(&c.data[0]))); message != nil {
		return errors.New(C.GoString(message))
	}
	return nil
}
