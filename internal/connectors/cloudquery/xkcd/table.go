package xkcd

import (
	"crypto/sha256"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

const tableName = "xkcd_comics"

// A comic is what the site says of one.
type comic struct {
	Num                                                       int64
	Month, Link, Year, News, Transcript, Alt, Img, Title, Day string
	SafeTitle                                                 string `json:"safe_title"`
}

func newSchema() *arrow.Schema {
	id := func(name string, required bool) arrow.Field {
		return arrow.Field{Name: name, Type: &arrow.FixedSizeBinaryType{ByteWidth: len(uuid.Nil)}, Nullable: !required, Metadata: arrow.MetadataFrom(map[string]string{
			"ARROW:extension:name": "uuid", "ARROW:extension:metadata": "uuid-serialized", plugin.UniqueKey: strconv.FormatBool(required),
		})}
	}
	text := func(name string) arrow.Field {
		return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	}
	key := arrow.MetadataFrom(map[string]string{plugin.PrimaryKeyKey: "true"})
	return arrow.NewSchema([]arrow.Field{
		id(plugin.IDColumn, true), id(plugin.ParentIDColumn, false),
		text("month"), {Name: "num", Type: arrow.PrimitiveTypes.Int64, Nullable: true, Metadata: key},
		text("link"), text("year"), text("news"), text("safe_title"), text("transcript"), text("alt"), text("img"), text("title"), text("day"),
	}, new(arrow.MetadataFrom(map[string]string{plugin.TableNameKey: tableName})))
}

func (c comic) record(schema *arrow.Schema, deterministic bool) arrow.RecordBatch {
	row := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for i, value := range []any{c.id(deterministic), nil, c.Month, c.Num, c.Link, c.Year, c.News, c.SafeTitle, c.Transcript, c.Alt, c.Img, c.Title, c.Day} {
		switch value := value.(type) {
		case uuid.UUID:
			row.Field(i).(*array.FixedSizeBinaryBuilder).Append(value[:])
		case int64:
			row.Field(i).(*array.Int64Builder).Append(value)
		case string:
			row.Field(i).(*array.StringBuilder).Append(value)
		default:
			row.Field(i).AppendNull()
		}
	}
	return row.NewRecordBatch()
}

// id gives the _cq_id that CloudQuery would: a hash of the key's name and value, or else random.
func (c comic) id(deterministic bool) uuid.UUID {
	if !deterministic {
		return uuid.New()
	}
	digest := sha256.Sum256(strconv.AppendInt([]byte("num"), c.Num, 10))
	return uuid.NewSHA1(uuid.Nil, digest[:])
}
