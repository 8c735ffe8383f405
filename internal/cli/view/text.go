package view

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// Count gives a number with its noun, as in "1 row" or "12,000 rows".
func Count[N int | int64](n N, noun string) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}

// Duration gives a length of time with no more digits than people read.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// printable keeps a task's text on one line, and from steering the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func printableLines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = logLine(line)
	}
	return strings.Join(lines, "\n")
}

// logLine gives a line of a log as a terminal would leave it, less its colours.
func logLine(line string) string {
	line = strings.TrimRight(line, "\r")
	line = line[strings.LastIndexByte(line, '\r')+1:]
	return printable(strings.ReplaceAll(ansi.Strip(line), "\t", "    "))
}

func clip(text string, width int) string { return ansi.Truncate(text, width, "…") }

func padRight(text string, width int) string {
	return text + strings.Repeat(" ", max(width-ansi.StringWidth(text), 0))
}

func padLeft(text string, width int) string {
	return strings.Repeat(" ", max(width-ansi.StringWidth(text), 0)) + text
}

// cellText gives a value as one line.
func cellText(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case string:
		return printable(value)
	case dag.State:
		return string(value)
	}
	return printable(string(dag.AppendJSON(nil, value)))
}

func stateName(state dag.State) string {
	if state == dag.None {
		return "not started"
	}
	return string(state)
}

// gist says in a few words what came of an instance.
func gist(instance *model.Instance) string {
	if instance.Error != nil {
		cause, _, _ := strings.Cut(instance.Error.Message, "\n")
		return printable(cause)
	}
	if tables := tablesOf(instance.Result); tables != nil {
		return gistOfTables(tables)
	}
	switch result := instance.Result.(type) {
	case dag.Table:
		return Count(result.Rows, "row")
	case *dag.Rows:
		return Count(len(result.Values), "row")
	}
	return ""
}
