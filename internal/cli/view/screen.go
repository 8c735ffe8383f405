// Package view draws what the command line shows: in colour and in place on a
// terminal, and as plain lines anywhere else.
package view

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"golang.org/x/term"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// A Screen is standard output or standard error. It keeps the first error in
// writing for Flush to return.
type Screen struct {
	file     *os.File
	buffer   *bufio.Writer
	terminal bool
	used     bool
	// styles is nil where there is no terminal.
	styles map[tone]lipgloss.Style
}

type tone int

const (
	faint tone = iota
	strong
	good
	bad
	wary
	busy
)

// NewScreen returns a Screen that writes to file.
func NewScreen(file *os.File) *Screen {
	s := &Screen{file: file, buffer: bufio.NewWriterSize(file, 32<<10)}
	if s.terminal = term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"; s.terminal {
		plain := lipgloss.NewRenderer(file).NewStyle()
		colour := func(ansi string) lipgloss.Style { return plain.Foreground(lipgloss.Color(ansi)) }
		s.styles = map[tone]lipgloss.Style{
			faint: plain.Faint(true), strong: plain.Bold(true),
			good: colour("2"), bad: colour("1"), wary: colour("3"), busy: colour("6"),
		}
	}
	return s
}

func (s *Screen) Write(data []byte) (int, error) {
	s.used = true
	return s.buffer.Write(data)
}

// Flush writes out what is buffered.
func (s *Screen) Flush() error { return s.buffer.Flush() }

// IsTerminal reports whether a person is reading.
func (s *Screen) IsTerminal() bool { return s.terminal }

// Used reports whether anything has been written.
func (s *Screen) Used() bool { return s.used }

// Line prints a line.
func (s *Screen) Line(format string, args ...any) {
	_, _ = fmt.Fprintf(s, format+"\n", args...)
}

// JSON prints a value as one JSON document.
func (s *Screen) JSON(value any) {
	_, _ = s.Write(append(dag.AppendJSON(nil, value), '\n'))
}

// Section gives a writer whose text, if there is any, comes under a heading.
func (s *Screen) Section(format string, args ...any) io.Writer {
	return &section{s, "==> " + fmt.Sprintf(format, args...)}
}

type section struct {
	screen *Screen
	// heading is empty once it has been printed.
	heading string
}

func (s *section) Write(data []byte) (int, error) {
	if s.heading != "" {
		s.screen.Line("%s", s.screen.paint(strong, s.heading))
		s.heading = ""
	}
	return s.screen.Write(data)
}

// Done says that something went well.
func (s *Screen) Done(format string, args ...any) {
	s.Line("%s%s", s.mark(dag.Success), fmt.Sprintf(format, args...))
}

// Note says something by the way, at once.
func (s *Screen) Note(format string, args ...any) {
	s.Line("%s", s.paint(wary, fmt.Sprintf(format, args...)))
	_ = s.Flush()
}

// Problems prints errors, each with the line that it points at.
func (s *Screen) Problems(problems model.Problems) {
	for _, problem := range problems {
		place := s.paint(bad, "error:")
		if problem.At.File != "" {
			place = s.paint(strong, problem.At.String()+":") + " " + place
		}
		s.Line("%s %s", place, printableLines(problem.Message))
		s.pointer(problem, "")
	}
	if len(problems) > 1 {
		s.Line("%s", Count(len(problems), "error"))
	}
}

func (s *Screen) pointer(problem *model.Problem, indent string) {
	if line, caret, drawn := strings.Cut(problem.Pointer(), "\n"); drawn {
		s.Line("%s%s\n%s%s%s", indent, printable(line), indent, strings.TrimSuffix(caret, "^"), s.paint(bad, "^"))
	}
}

func (s *Screen) paint(t tone, text string) string {
	if !s.terminal || text == "" {
		return text
	}
	return s.styles[t].Render(text)
}

// size gives the terminal's columns and rows.
func (s *Screen) size() (width, height int) {
	width, height, err := term.GetSize(int(s.file.Fd()))
	if err != nil || width < 20 || height < 4 {
		return 80, 24
	}
	return width, height
}

// looks gives a state's symbol and colour. The symbols differ in shape, for
// those who cannot tell the colours apart.
func looks(state dag.State) (string, tone) {
	switch state {
	case dag.Success:
		return "✓", good
	case dag.Failed:
		return "✗", bad
	case dag.UpstreamFailed:
		return "⊘", wary
	case dag.UpForRetry, dag.UpForReschedule:
		return "↻", wary
	case dag.Skipped:
		return "–", faint
	case dag.Running:
		return "▸", busy
	}
	return "·", faint
}

// mark is a state's symbol and a space, on a terminal.
func (s *Screen) mark(state dag.State) string {
	if !s.terminal {
		return ""
	}
	symbol, colour := looks(state)
	return s.paint(colour, symbol) + " "
}
