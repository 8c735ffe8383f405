package db

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/pintail-data/pintail/dag"
)

func drawRows(t *rapid.T) *dag.Rows {
	rows := &dag.Rows{Columns: []dag.Column{{Name: "n"}, {Name: `a "text"`}}}
	for i, text := range rapid.SliceOfN(rapid.String(), 1, 20).Draw(t, "texts") {
		rows.Values = append(rows.Values, []any{int64(i), text})
	}
	return rows
}

func TestALimiterPassesTheFirstRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, most, finish := drawRows(t), rapid.IntRange(1, 21).Draw(t, "most"), rapid.Bool().Draw(t, "finish")
		var got Collector
		limiter := Limiter{Sink: &got, MaxRows: most, Finish: finish}
		for range 2 { // An attempt may be repeated.
			err, more := Replay(rows, &limiter), len(rows.Values) > most
			if len(got.Values) != min(most, len(rows.Values)) || limiter.Truncated != more || errors.Is(err, ErrEnoughRows) != (more && !finish) {
				t.Fatalf("%d of %d rows passed, truncated is %v, and the error %v", len(got.Values), len(rows.Values), limiter.Truncated, err)
			}
		}
	})
}

func TestALimiterCountsBytesAsTheyAreStored(t *testing.T) {
	tooLarge := errors.New("too large")
	rapid.Check(t, func(t *rapid.T) {
		rows := drawRows(t)
		size := len(dag.AppendJSON(nil, rows))
		for most, want := range map[int]error{size: nil, size - 1: tooLarge} {
			if err := Replay(rows, &Limiter{Sink: &Collector{}, MaxBytes: most, AsObjects: true, TooLarge: tooLarge}); !errors.Is(err, want) {
				t.Fatalf("%d bytes under a limit of %d give %v", size, most, err)
			}
		}
	})
}
