package runs

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestATerminalShowsProgressAndThenResults(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "d.yaml", `
tasks:
  slow:
    bash: printf 'half \033]0;title\007way\n'; until [ -e go ]; do sleep 0.01; done
  small:
    transform: FROM (VALUES ('teal', 2), ('wigeon', 11)) birds(name, seen)
    output_table: birds
    depends_on: slow
  publish: {export: "{{ ref('small') }}", to: out/birds.csv}
`)
	p.Env = []string{"TERM=xterm-256color"}
	run := p.Command("pintail", "run", "d.yaml")
	run.Cmd.Stdout, run.Cmd.Stderr = nil, nil
	terminal, err := pty.StartWithSize(run.Cmd, &pty.Winsize{Rows: 30, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	go func() { _, _ = io.Copy(&run.Stderr, terminal) }()

	run.AwaitMessage("half way")
	p.Write("go", "")
	run.AwaitMessage("3 succeeded")
	run.Expect(0)
	shown := run.Stderr.String()
	for _, want := range []string{"2 rows → birds in .pintail/warehouse.duckdb", "→ out/birds.csv", "wigeon    11"} {
		if !strings.Contains(ansi.Strip(shown), want) {
			t.Errorf("%q is missing from:\n%s", want, ansi.Strip(shown))
		}
	}
	if strings.Contains(shown, "\033]0;title") {
		t.Error("a task's output set the terminal's title")
	}
}

func TestCtrlCDoesNotWaitForStandardInput(t *testing.T) {
	t.Parallel()
	query := harness.NewProject(t).Command("pintail", "query", "-")
	input, err := query.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	query.Begin()
	// More than a pipe holds, so the write ends only once the command is reading.
	if _, err := io.WriteString(input, strings.Repeat(" ", 2<<20)); err != nil {
		t.Fatal(err)
	}
	if err := query.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	query.AwaitMessage("interrupted")
	query.Expect(1)
}
