package tasklog

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pintail-data/pintail/internal/lib/secret"
)

func TestStreams(t *testing.T) {
	// A step is output, errors after a "!", a line after a "#", or a pause.
	const pause = "~"
	for _, test := range []struct {
		steps        []string
		open, closed string
	}{
		{[]string{"a\n", "!b\n", "c\n"}, "a\nb\nc\n", ""},
		{[]string{"no newline"}, "no newline", ""},
		{[]string{"!50%", pause}, "50%", ""},
		{[]string{"!50%", pause, "out\n"}, "50%\nout\n", ""},
		{[]string{"!err", "out\n", "!or\n"}, "out\nerror\n", ""},
		{[]string{"wor", "!error\n", "king\nmore\n"}, "working\nerror\nmore\n", ""},
		{[]string{"working", "!error\n"}, "working", "\nerror\n"},
		{[]string{"working", "!error\n", pause}, "working\nerror\n", ""},
		{[]string{"fetch", "!oh", "#failed"}, "fetch\noh\nfailed\n", ""},
		{[]string{"hunter", "!error\n", pause, "2-long\n"}, "error\n***\n", ""},
		{[]string{"!hunter", pause, "out\n", "!2-long\n"}, "out\n***\n", ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log strings.Builder
			var masker secret.Masker
			masker.Add("hunter2-long")
			streams := NewStreams(&log, &masker)
			for _, step := range test.steps {
				switch step[:1] {
				case pause:
					time.Sleep(time.Second)
				case "!":
					streams.WriteErrors([]byte(step[1:]))
				case "#":
					streams.WriteLine(step[1:])
				default:
					streams.WriteOutput([]byte(step))
				}
			}
			synctest.Wait()
			open := log.String()
			if err := streams.Close(); err != nil || open != test.open || log.String() != test.open+test.closed {
				t.Errorf("%q gave %q, and once closed %q, %v", test.steps, open, &log, err)
			}
		})
	}
}
