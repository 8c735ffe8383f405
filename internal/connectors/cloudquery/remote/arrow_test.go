package remote

import (
	"testing"

	pb "github.com/cloudquery/plugin-pb-go/pb/plugin/v3"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

func TestCutRecordIsAnError(t *testing.T) {
	schema := len(must(pb.SchemaToBytes(table("a")))) - frameBytes
	stream := must(pb.RecordToBytes(rows("a", "1", "2")))
	for length := range len(stream) - frameBytes {
		err := new(decoder).insert(stream[:length], func(plugin.Message) error { return nil })
		if isSchemaAlone := length >= schema && length <= schema+frameBytes; err == nil && !isSchemaAlone {
			t.Errorf("%d bytes of %d gave no error", length, len(stream))
		}
	}
}
