package remotefs

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// oneColumn is a footer with a row group whose column has 10 bytes at 4.
const oneColumn = "\x49\x1c\x19\x1c\x3c\x76\x14\x26\x08\x00\x00\x00\x00"

func TestParseLayout(t *testing.T) {
	if got := parseLayout([]byte(oneColumn), 14); len(got) != 1 || len(got[0]) != 1 || got[0][0] != (extent{4, 14}) {
		t.Errorf("the layout is %v", got)
	}
	if got := parseLayout([]byte(oneColumn), 13); got != nil {
		t.Errorf("a column that runs into the footer gave %v", got)
	}
}

func FuzzParseLayout(f *testing.F) {
	f.Add([]byte(oneColumn), int64(5))
	f.Fuzz(func(t *testing.T, footer []byte, offset int64) {
		const size = 1000
		groups := parseLayout(footer, size)
		if group, run, found := groups.locate(extent{offset, offset + 1}); found {
			if column := groups[group][run.first]; offset < column.start || offset >= column.end || column.end > size {
				t.Errorf("%d was found in %v", offset, column)
			}
		}
	})
}

func TestSpoolKeepsObjectsApart(t *testing.T) {
	folder := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		shared := &spool{folder: folder}
		defer shared.close()
		objects, want := [2]spooled{{spool: shared}, {spool: shared}}, [2][]byte{}
		for _, data := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "writes") {
			i := rapid.IntRange(0, 1).Draw(t, "object")
			if _, err := objects[i].Write(data); err != nil {
				t.Fatal(err)
			}
			want[i] = append(want[i], data...)
		}
		from := rapid.Int64Range(0, objects[0].size).Draw(t, "from")
		if got, err := io.ReadAll(io.NewSectionReader(&objects[0], from, objects[0].size)); err != nil || !bytes.Equal(got, want[0][from:]) {
			t.Fatalf("got %v, %v, want %v", got, err, want[0][from:])
		}
	})
}

func TestPanicBecomesError(t *testing.T) {
	if err := withoutPanic(func() error { panic(errors.New("boom")) }); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("error is %v", err)
	}
}
