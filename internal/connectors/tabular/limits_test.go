package tabular

import (
	"strings"
	"testing"
	"testing/iotest"
)

func TestNestingUpToTheLimitLoads(t *testing.T) {
	b := newBench(t)
	for _, content := range []string{
		strings.Repeat(`{"a":`, maxDepth) + "1" + strings.Repeat("}", maxDepth),
		strings.Repeat(`{"a":[`, maxDepth/2) + "1" + strings.Repeat("]}", maxDepth/2),
		`{"a":` + strings.Repeat("[", maxDepth-1) + "1" + strings.Repeat("]", maxDepth-1) + "}",
	} {
		if err := b.load(Source{Paths: []string{b.file("a.json", content)}}); err != nil {
			t.Errorf("%.20s: %.200v", content, err)
		}
	}
}

// Were the line searched again after each read, this would take hours.
func TestLongLineIsSearchedOnce(t *testing.T) {
	long := strings.Repeat("x", 4<<20)
	s := newScanner(iotest.OneByteReader(strings.NewReader(long+"\r\na\r\rb")), csvSyntax{})
	for _, want := range []string{long + "\r\n", "a\r", "\r", "b"} {
		if err := s.nextLine(); err != nil || s.rest+s.end != want {
			t.Fatalf("got %.20q and %q, %v; want %.20q", s.rest, s.end, err, want)
		}
	}
}

func TestRowOverALimitIsRefused(t *testing.T) {
	wide := "x" + strings.Repeat(",x", maxCells) + "\n"
	runCases(t, "a.csv", []readCase{
		{name: "long", content: "a,b\n1," + strings.Repeat("x", maxRecordBytes), want: "!line 2 is longer than the limit of 64 MiB"},
		{name: "wide header", content: wide + wide, want: "!line 1 has more cells than the limit"},
		{name: "wide row", content: "a,b\n1,2\n3,4\n" + wide, want: "!line 4 has more cells than the limit"},
	})
	runCases(t, "a.tsv", []readCase{{name: "commas in a cell", content: "a\tb\n1\t" + wide, want: "a BIGINT, b VARCHAR / 1|" + strings.TrimSpace(wide)}})
}
