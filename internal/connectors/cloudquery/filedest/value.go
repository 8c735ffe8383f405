package filedest

import (
	"encoding/json"
	"net"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/google/uuid"
)

// extensionText formats a value of one of CloudQuery's own types, and names the type.
func extensionText(field arrow.Field, column arrow.Array, row int) (text, kind string) {
	kind, _ = field.Metadata.GetValue("ARROW:extension:name")
	stored, isBinary := column.(interface{ Value(int) []byte })
	if !isBinary {
		return "", ""
	}
	switch value := stored.Value(row); {
	case kind == "uuid" && len(value) == len(uuid.Nil):
		return uuid.UUID(value).String(), kind
	case kind == "mac":
		return net.HardwareAddr(value).String(), kind
	case kind == "json" || kind == "inet":
		return string(value), kind
	}
	return "", ""
}

// jsonValue returns a value for encoding/json.
func jsonValue(field arrow.Field, column arrow.Array, row int) any {
	if column.IsNull(row) {
		return nil
	}
	if text, kind := extensionText(field, column, row); kind == "json" {
		return json.RawMessage(text)
	} else if kind != "" {
		return text
	}
	switch column := column.(type) {
	case array.ListLike:
		items, item := []any{}, field.Type.(arrow.ListLikeType).ElemField()
		for at, end := column.ValueOffsets(row); at < end; at++ {
			items = append(items, jsonValue(item, column.ListValues(), int(at)))
		}
		return items
	case *array.Struct:
		object := map[string]any{}
		for i, member := range field.Type.(*arrow.StructType).Fields() {
			object[member.Name] = jsonValue(member, column.Field(i), row)
		}
		return object
	}
	return column.GetOneForMarshal(row)
}

func csvCell(field arrow.Field, column arrow.Array, row int) (string, error) {
	if column.IsNull(row) {
		return "", nil
	}
	if text, kind := extensionText(field, column, row); kind != "" {
		return text, nil
	}
	if _, isNested := field.Type.(arrow.NestedType); isNested {
		encoded, err := json.Marshal(jsonValue(field, column, row))
		return string(encoded), err
	}
	return column.ValueStr(row), nil
}
