package sqldest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pintail-data/pintail/dag"
)

// microsecondLayout cuts off the digits that a database would round.
const microsecondLayout = time.DateTime + ".999999"

// A formatter appends the text of a value that is not null.
type formatter func(out []byte, values arrow.Array, row int) []byte

// asText formats values as CloudQuery does wherever it stores them as text.
func asText(field arrow.Field) formatter {
	if _, isKnown := field.Type.(arrow.ExtensionType); isKnown {
		return formatPlain
	}
	switch extension(field) {
	case "uuid":
		return formatUUID
	case "mac":
		return func(out []byte, values arrow.Array, row int) []byte {
			return append(out, net.HardwareAddr(bytesOf(values, row)).String()...)
		}
	case "json", "inet":
		return func(out []byte, values arrow.Array, row int) []byte { return append(out, bytesOf(values, row)...) }
	}
	switch kind := field.Type.(type) {
	case arrow.ListLikeType:
		return asList("[", "]", "null", asJSON(kind.ElemField()))
	case *arrow.StructType:
		return asObject(kind.Fields())
	}
	return formatPlain
}

// asJSON formats the members of a list, struct or map.
func asJSON(field arrow.Field) formatter {
	_, isList := field.Type.(arrow.ListLikeType)
	switch name := extension(field); {
	case name == "json", isList, field.Type.ID() == arrow.STRUCT:
		return asText(field)
	case name != "":
		return quoted(asText(field))
	}
	return func(out []byte, values arrow.Array, row int) []byte {
		text, err := json.Marshal(values.GetOneForMarshal(row))
		if err != nil { // JSON has no NaN or infinity.
			return dag.AppendJSON(out, values.ValueStr(row))
		}
		return append(out, text...)
	}
}

func asList(opening, closing, null string, item formatter) formatter {
	return func(out []byte, values arrow.Array, row int) []byte {
		list := values.(array.ListLike)
		start, end := list.ValueOffsets(row)
		out = append(out, opening...)
		for at := start; at < end; at++ {
			if at > start {
				out = append(out, ',')
			}
			out = item.orElse(null, out, list.ListValues(), int(at))
		}
		return append(out, closing...)
	}
}

// asObject sorts the keys, as CloudQuery does.
func asObject(fields []arrow.Field) formatter {
	order, members := make([]int, len(fields)), make([]formatter, len(fields))
	for i, field := range fields {
		order[i], members[i] = i, asJSON(field)
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(fields[a].Name, fields[b].Name) })
	return func(out []byte, values arrow.Array, row int) []byte {
		out = append(out, '{')
		for position, i := range order {
			if position > 0 {
				out = append(out, ',')
			}
			out = append(dag.AppendJSON(out, fields[i].Name), ':')
			out = members[i].orElse("null", out, values.(*array.Struct).Field(i), row)
		}
		return append(out, '}')
	}
}

func (formatValue formatter) orElse(null string, out []byte, values arrow.Array, row int) []byte {
	if isNull(values, row) {
		return append(out, null...)
	}
	return formatValue(out, values, row)
}

func isNull(values arrow.Array, row int) bool {
	return values.NullN() > 0 && (values.IsNull(row) || values.DataType().ID() == arrow.NULL)
}

// asTimestamp formats times in UTC. It remembers the last, since every row of a
// sync has the same _cq_sync_time.
func asTimestamp(layout string) formatter {
	var last time.Time
	var text []byte
	return func(out []byte, values arrow.Array, row int) []byte {
		if moment := timeOf(values, row); text == nil || !moment.Equal(last) {
			last, text = moment, moment.UTC().AppendFormat(text[:0], layout)
		}
		return append(out, text...)
	}
}

func timeOf(values arrow.Array, row int) time.Time {
	switch values := values.(type) {
	case *array.Date32:
		return values.Value(row).ToTime()
	case *array.Date64:
		return values.Value(row).ToTime()
	case *array.Time32:
		return values.Value(row).ToTime(values.DataType().(*arrow.Time32Type).Unit)
	case *array.Time64:
		return values.Value(row).ToTime(values.DataType().(*arrow.Time64Type).Unit)
	}
	return values.(*array.Timestamp).Value(row).ToTime(values.DataType().(*arrow.TimestampType).Unit)
}

func bytesOf(values arrow.Array, row int) []byte {
	if binary, isBinary := values.(interface{ Value(int) []byte }); isBinary {
		return binary.Value(row)
	}
	return []byte(values.ValueStr(row))
}

func formatPlain(out []byte, values arrow.Array, row int) []byte {
	return append(out, values.ValueStr(row)...)
}

func formatUUID(out []byte, values arrow.Array, row int) []byte {
	id := bytesOf(values, row)
	if len(id) != 16 {
		return append(out, id...)
	}
	for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		out = append(hex.AppendEncode(out, group), '-')
	}
	return hex.AppendEncode(out, id[10:])
}

func formatHexBytes(out []byte, values arrow.Array, row int) []byte {
	return hex.AppendEncode(append(out, `\x`...), bytesOf(values, row))
}

func formatEscapedBytes(out []byte, values arrow.Array, row int) []byte {
	for _, b := range bytesOf(values, row) {
		out = fmt.Appendf(out, `\x%02X`, b)
	}
	return out
}

// rewritten has rewrite append a new text in place of a formatter's.
func rewritten(formatValue formatter, rewrite func(out []byte, text string) []byte) formatter {
	return func(out []byte, values arrow.Array, row int) []byte {
		whole := formatValue(out, values, row)
		return rewrite(whole[:len(out)], string(whole[len(out):]))
	}
}

func quoted(formatValue formatter) formatter {
	return rewritten(formatValue, func(out []byte, text string) []byte { return dag.AppendJSON(out, text) })
}

func asArrayItem(formatValue formatter) formatter {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	return rewritten(formatValue, func(out []byte, text string) []byte {
		return append(append(append(out, '"'), escape.Replace(text)...), '"')
	})
}

func withoutNUL(formatValue formatter) formatter {
	return func(out []byte, values arrow.Array, row int) []byte {
		whole := formatValue(out, values, row)
		if text := whole[len(out):]; bytes.IndexByte(text, 0) >= 0 {
			return append(whole[:len(out)], bytes.ReplaceAll(text, []byte{0}, nil)...)
		}
		return whole
	}
}

func withoutEscapedNUL(formatValue formatter) formatter {
	strip := strings.NewReplacer(`\\`, `\\`, `\u0000`, "")
	return rewritten(formatValue, func(out []byte, text string) []byte { return append(out, strip.Replace(text)...) })
}
