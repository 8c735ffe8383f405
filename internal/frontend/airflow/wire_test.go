package airflow

import (
	"bytes"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/pintail-data/pintail/internal/model"
)

// FuzzRequest checks that a value from Python reaches the next task as it was kept.
func FuzzRequest(f *testing.F) {
	var seed bytes.Buffer
	if err := writeFrame(&seed, 1, fields{"type": "SetXCom", "tasks": []any{"a"}, "value": []any{1, -2.5, nil, fields{"a": true}, []byte("b"), model.Now()}}, nil); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	if id, body, err := readFrame(bytes.NewReader(seed.Bytes())); string(id) != "\x01" || !bytes.Contains(body, []byte("SetXCom")) {
		f.Fatalf("a sound frame is read as %q and %q: %v", id, body, err)
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		var request message
		if _, body, err := readFrame(bytes.NewReader(frame)); err != nil || msgpack.Unmarshal(body, &request) != nil {
			return
		}
		sent, err := msgpack.Marshal(request.Value)
		var received value
		if err != nil || msgpack.Unmarshal(sent, &received) != nil {
			t.Fatalf("%#v cannot be sent on: %v", request.Value, err)
		}
		if again, _ := msgpack.Marshal(received); !bytes.Equal(again, sent) {
			t.Fatalf("%#v came back as %#v", request.Value, received)
		}
	})
}
