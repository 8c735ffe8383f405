package remote

import (
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

func TestFieldNumbers(t *testing.T) {
	for wire, message := range map[string]any{
		"\x0a\x02{}\x1a\x01i": &initRequest{Spec: []byte("{}"), InvocationID: "i"},
		"\x0a\x01a\x12\x01b\x18\x01\x20\x01\x2a\x06\x0a\x01t\x12\x01c\x38\x01": &syncRequest{[]string{"a"}, []string{"b"}, true, true, &backend{"t", "c"}, nil, true},
		"\x22\x06\x0a\x01t\x12\x01e":                         &syncResponse{Error: &tableError{"t", "e"}},
		"\x1a\x03\x0a\x01t":                                  &syncResponse{DeleteRecord: &deleteRecord{Table: "t"}},
		"\x0a\x05\x0a\x01s\x10\x01":                          &writeRequest{Migrate: &migrateTable{[]byte("s"), true}},
		"\x1a\x0c\x12\x01s\x1a\x04\x08\x01\x10\x02\x22\x01t": &writeRequest{DeleteStale: &deleteStale{nil, "s", &timestamp{1, 2}, "t"}},
		"\x22\x14\x12\x0a\x08\x01\x12\x06\x12\x01c\x1a\x01v\x1a\x06\x0a\x01t\x12\x01p": &writeRequest{DeleteRecord: &deleteRecord{
			Where: []predicateGroup{{true, []predicate{{0, "c", []byte("v")}}}}, Relations: []relation{{"t", "p"}},
		}},
	} {
		if got := must(codec{}.Marshal(message)); string(got) != wire {
			t.Errorf("%+v became %q, want %q", message, got, wire)
		}
	}
}

func TestVersionsComePackedOrNotAmongUnknownFields(t *testing.T) {
	var got versionsResponse
	if err := (codec{}).Unmarshal([]byte("\x0a\x02\x01\x02\x7a\x01x\x08\x03"), &got); err != nil || !reflect.DeepEqual(got.Versions, []int64{1, 2, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMessagesSurviveTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := rapid.Make[writeRequest]().Draw(t, "request")
		var got writeRequest
		err := codec{}.Unmarshal(must(codec{}.Marshal(&sent)), &got)
		// The wire does not tell an empty list from none.
		text := func(r writeRequest) string {
			return fmt.Sprint(r.Migrate, r.Insert, r.DeleteRecord, string(must(codec{}.Marshal(&r))))
		}
		if err != nil || text(got) != text(sent) {
			t.Fatalf("%s became %s, %v", text(sent), text(got), err)
		}
	})
}

func TestCutRecordIsAnError(t *testing.T) {
	schema := len(must(encodeArrow(table("a")))) - frameBytes
	stream := must(encodeArrow(table("a"), rows("a", "1", "2")))
	for length := range len(stream) - frameBytes {
		err := new(decoder).sync(syncResponse{Insert: &payload{stream[:length]}}, func(plugin.Message) error { return nil })
		if isSchemaAlone := length >= schema && length <= schema+frameBytes; err == nil && !isSchemaAlone {
			t.Errorf("%d bytes of %d gave no error", length, len(stream))
		}
	}
}

func FuzzCodec(f *testing.F) {
	f.Add([]byte("\x22\x14\x12\x0a\x08\x01\x12\x06\x12\x01c\x1a\x01v\x1a\x06\x0a\x01t\x12\x01p"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second writeRequest
		if (codec{}).Unmarshal(data, &first) != nil {
			return
		}
		if err := (codec{}).Unmarshal(must(codec{}.Marshal(&first)), &second); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v, %v", first, second, err)
		}
	})
}
