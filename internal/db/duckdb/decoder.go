package duckdb

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	api "github.com/duckdb/duckdb-go-bindings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
)

// A reader gives the value in a row of one vector.
type reader func(row uint64) any

// A decoder turns the vectors of one type into values.
type decoder struct {
	kind sqltext.Type
	// values reads the rows that are not NULL.
	values func(api.Vector) reader
	// unreadable names a type within this one that has no decoder.
	unreadable string
}

func (d decoder) open(vector api.Vector) reader {
	read, validity := d.values(vector), api.VectorGetValidity(vector)
	if validity == nil {
		return read
	}
	return func(row uint64) any {
		if at[uint64](validity, row/64)&(1<<(row%64)) == 0 {
			return nil
		}
		return read(row)
	}
}

func at[T any](array unsafe.Pointer, index uint64) T {
	return *(*T)(unsafe.Add(array, uintptr(index)*unsafe.Sizeof(*new(T))))
}

// plain decodes a type that is stored as an array of T.
func plain[T any](name string, convert func(T) any) decoder {
	return decoder{kind: sqltext.Type{Name: name}, values: func(vector api.Vector) reader {
		data := api.VectorGetData(vector)
		return func(row uint64) any { return convert(at[T](data, row)) }
	}}
}

// newDecoder returns the decoder for a type, which it destroys.
func newDecoder(logical api.LogicalType) decoder {
	defer api.DestroyLogicalType(&logical)
	switch id := api.GetTypeId(logical); id {
	case api.TypeList:
		return listDecoder(newDecoder(api.ListTypeChildType(logical)))
	case api.TypeArray:
		return arrayDecoder(newDecoder(api.ArrayTypeChildType(logical)), uint64(api.ArrayTypeArraySize(logical)))
	case api.TypeMap:
		return mapDecoder(newDecoder(api.MapTypeKeyType(logical)), newDecoder(api.MapTypeValueType(logical)))
	case api.TypeStruct:
		return structDecoder(logical)
	case api.TypeUnion:
		return unionDecoder(logical)
	case api.TypeEnum:
		return enumDecoder(logical)
	case api.TypeDecimal:
		return decimalDecoder(logical)
	default:
		if id == api.TypeVarchar && api.LogicalTypeGetAlias(logical) == "JSON" {
			return plain("JSON", decodeJSON)
		}
		return scalarDecoder(id)
	}
}

// nested starts the decoder of a type that holds others.
func nested(name string, members ...decoder) decoder {
	outer := decoder{kind: sqltext.Type{Name: name}}
	for _, member := range members {
		outer.add("", member)
	}
	return outer
}

func (d *decoder) add(name string, member decoder) {
	d.kind.Members = append(d.kind.Members, sqltext.Member{Name: name, Type: member.kind})
	d.unreadable = cmp.Or(d.unreadable, member.unreadable)
}

// An extent is the rows of a child vector that make up one list or map.
type extent struct{ offset, length uint64 }

func (e extent) read(read reader) []any {
	items := make([]any, e.length)
	for i := range e.length {
		items[i] = read(e.offset + i)
	}
	return items
}

func listDecoder(item decoder) decoder {
	list := nested(sqltext.List, item)
	list.values = func(vector api.Vector) reader {
		extents, read := api.VectorGetData(vector), item.open(api.ListVectorGetChild(vector))
		return func(row uint64) any { return at[extent](extents, row).read(read) }
	}
	return list
}

func arrayDecoder(item decoder, size uint64) decoder {
	array := nested(sqltext.List, item)
	array.kind.Size = strconv.FormatUint(size, 10)
	array.values = func(vector api.Vector) reader {
		read := item.open(api.ArrayVectorGetChild(vector))
		return func(row uint64) any { return extent{row * size, size}.read(read) }
	}
	return array
}

// mapDecoder gives objects. A key that is not text becomes its JSON.
func mapDecoder(key, value decoder) decoder {
	outer := nested(sqltext.Map, key, value)
	outer.values = func(vector api.Vector) reader {
		extents, entries := api.VectorGetData(vector), api.ListVectorGetChild(vector)
		readKey, readValue := key.open(api.StructVectorGetChild(entries, 0)), value.open(api.StructVectorGetChild(entries, 1))
		return func(row uint64) any {
			object, rows := &dag.Object{}, at[extent](extents, row)
			for i, name := range rows.read(readKey) {
				text, isText := name.(string)
				if !isText || key.kind.Name == "JSON" {
					text = string(dag.AppendJSON(nil, name))
				}
				object.Set(text, readValue(rows.offset+uint64(i)))
			}
			return object
		}
	}
	return outer
}

func structDecoder(logical api.LogicalType) decoder {
	outer := nested(sqltext.Struct)
	fields := make([]decoder, api.StructTypeChildCount(logical))
	for i := range fields {
		fields[i] = newDecoder(api.StructTypeChildType(logical, api.IdxT(i)))
		outer.add(cmp.Or(api.StructTypeChildName(logical, api.IdxT(i)), fmt.Sprint("v", i+1)), fields[i])
	}
	outer.values = func(vector api.Vector) reader {
		readers := openChildren(vector, fields, 0)
		return func(row uint64) any {
			object := &dag.Object{}
			for i, read := range readers {
				object.Set(outer.kind.Members[i].Name, read(row))
			}
			return object
		}
	}
	return outer
}

// unionDecoder gives objects whose one key is the tag.
func unionDecoder(logical api.LogicalType) decoder {
	outer := nested(sqltext.Union)
	members := make([]decoder, api.UnionTypeMemberCount(logical))
	for i := range members {
		members[i] = newDecoder(api.UnionTypeMemberType(logical, api.IdxT(i)))
		outer.add(api.UnionTypeMemberName(logical, api.IdxT(i)), members[i])
	}
	outer.values = func(vector api.Vector) reader {
		tags, readers := api.VectorGetData(api.StructVectorGetChild(vector, 0)), openChildren(vector, members, 1)
		return func(row uint64) any {
			tag := at[uint8](tags, row)
			return new(dag.Object).Set(outer.kind.Members[tag].Name, readers[tag](row))
		}
	}
	return outer
}

func openChildren(vector api.Vector, children []decoder, first int) []reader {
	readers := make([]reader, len(children))
	for i, child := range children {
		readers[i] = child.open(api.StructVectorGetChild(vector, api.IdxT(first+i)))
	}
	return readers
}

func enumDecoder(logical api.LogicalType) decoder {
	size := api.EnumDictionarySize(logical)
	labels, quoted := make([]string, size), make([]string, size)
	for i := range labels {
		labels[i] = api.EnumDictionaryValue(logical, api.IdxT(i))
		quoted[i] = sqltext.Quote(labels[i])
	}
	name := "ENUM(" + strings.Join(quoted, ", ") + ")"
	switch api.EnumInternalType(logical) {
	case api.TypeUTinyInt:
		return plain(name, func(index uint8) any { return labels[index] })
	case api.TypeUSmallInt:
		return plain(name, func(index uint16) any { return labels[index] })
	}
	return plain(name, func(index uint32) any { return labels[index] })
}
