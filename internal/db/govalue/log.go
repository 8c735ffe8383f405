package govalue

import (
	"context"
	"fmt"
	"io"
	"log/slog"
)

// LogHandler writes each record as a line: its level, its message, and
// key=value. Nothing is escaped, since an escaped secret would not be masked.
func LogHandler(log io.Writer) slog.Handler { return lineHandler{log: log} }

type lineHandler struct {
	log io.Writer
	// attrs are already spelt, and group ends with a dot.
	attrs, group string
}

func (lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h lineHandler) Handle(_ context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		h.attrs += spellAttr(h.group, attr)
	}
	_, err := fmt.Fprintf(h.log, "%s %s%s\n", record.Level, record.Message, h.attrs)
	return err
}

func (h lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs += spellAttr(h.group, slog.GroupAttrs("", attrs...))
	return h
}

func (h lineHandler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func spellAttr(group string, attr slog.Attr) (text string) {
	value := attr.Value.Resolve()
	switch {
	case value.Kind() != slog.KindGroup && attr.Key == "":
		return ""
	case value.Kind() != slog.KindGroup:
		return fmt.Sprintf(" %s%s=%s", group, attr.Key, value)
	case attr.Key != "":
		group += attr.Key + "."
	}
	for _, inner := range value.Group() {
		text += spellAttr(group, inner)
	}
	return text
}
