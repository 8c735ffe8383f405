package tasklog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/run/tasklog"
)

const password = "hunter2-long"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// open gives a log that was written before its secret was known.
func open(t testing.TB, text string) tasklog.Reader {
	written := logIn(shared.Path{Path: dag.Path{URL: t.TempDir()}}, "a")
	write(t, written, text)
	masker := &secret.Masker{}
	masker.Add(password)
	log := must(written.Open(t.Context()))
	t.Cleanup(func() { _ = log.Close() })
	return log.Masked(masker)
}

func joined(w tasklog.Window) (text string) {
	for _, line := range w.Lines {
		text += line.Text
	}
	return text
}

func TestWindowsCoverALogInEitherDirection(t *testing.T) {
	var whole strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&whole, "%d %s\r\n", i, strings.Repeat("é", i%150))
	}
	whole.WriteString(strings.Repeat("日本", 50_000) + strings.Repeat("\n", 3000) + "unfinished")
	log, want := open(t, whole.String()), strings.NewReplacer("\r", "", "\n", "").Replace(whole.String())
	var forwards, backwards string
	for w := (tasklog.Window{}); w.End < log.Size(); {
		w = must(log.From(w.End))
		forwards += joined(w)
	}
	for w := (tasklog.Window{Start: log.Size()}); w.Start > 0; {
		w = must(log.Before(w.Start))
		backwards = joined(w) + backwards
	}
	if forwards != want || backwards != want {
		t.Errorf("read %d bytes forwards and %d backwards, want the same %d", len(forwards), len(backwards), len(want))
	}
	if w := must(log.From(log.Size() + 9)); len(w.Lines) > 0 || w.End != log.Size() {
		t.Errorf("past the end there is %v", w)
	}
}

func TestNoOffsetShowsPartOfASecret(t *testing.T) {
	log := open(t, "a "+password+" pg://u:qwxz@h \xff\n")
	if got := joined(must(log.From(0))); got != "a *** pg://u:***@h \uFFFD" {
		t.Errorf("the log reads %q", got)
	}
	for at := range log.Size() {
		if got := joined(must(log.Before(at))) + joined(must(log.From(at))); strings.ContainsAny(got, "nter2-loqwxz") {
			t.Errorf("cut at %d, the log reads %q", at, got)
		}
	}
	for _, part := range []string{password, "a h", "long", "qwx", "\xff\xff"} {
		if found := must(log.Search(t.Context(), part, 0)); len(found.Offsets) > 0 {
			t.Errorf("a search finds %q", part)
		}
	}
}

func TestSearchFindsEachLineOnce(t *testing.T) {
	var whole strings.Builder
	var want, got []int64
	whole.WriteString(strings.Repeat("\n", 1<<20-3)) // The first match lies across two reads.
	for i := range 2500 {
		want = append(want, int64(whole.Len()))
		fmt.Fprintf(&whole, "> ÉCHEC and échec\n%s\n", strings.Repeat("x", i))
	}
	log := open(t, whole.String())
	for from, more := int64(0), true; more; more = from > 0 {
		found := must(log.Search(t.Context(), "Échec", from))
		got, from = append(got, found.Offsets...), found.Next
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %d lines, want %d at their starts", len(got), len(want))
	}
}
