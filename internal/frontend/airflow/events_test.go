package airflow

import (
	"slices"
	"testing"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/pintail-data/pintail/internal/store"
)

func TestANewerSDKMayNarrowAssetEvents(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	for _, c := range []struct {
		request fields
		want    []int64
	}{
		{fields{"after": nil, "limit": nil, "ascending": true}, []int64{1, 2, 3, 4}},
		{fields{"after": day(2), "before": day(3)}, []int64{2, 3}},
		{fields{"ascending": false, "limit": 3}, []int64{4, 3, 2}},
	} {
		var m message
		if body, _ := msgpack.Marshal(c.request); msgpack.Unmarshal(body, &m) != nil {
			t.Fatalf("%v cannot be read", c.request)
		}
		var events []*store.AssetEvent
		for n := 1; n <= 4; n++ {
			events = append(events, &store.AssetEvent{ID: int64(n), At: day(n)})
		}
		var got []int64
		for _, event := range m.narrow(events) {
			got = append(got, event.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.request, got, c.want)
		}
	}
}
