package remote

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

func TestLoggedErrorsBecomeTableErrors(t *testing.T) {
	long := strings.Repeat("x", 300_000)
	for name, c := range map[string]struct {
		steps []string
		want  []plugin.Message
		log   string
	}{
		"no errors": {[]string{`{"level":"warn","time":"now","client":{"key":"k"},"n":2,"message":"slow"}`, "plain"}, nil, "it: warn: slow n=2\nit: plain\n"},
		"once a table": {
			slices.Repeat([]string{`{"level":"error","table":"b","message":"no"}`}, 2),
			[]plugin.Message{plugin.TableError{Table: "b", Message: "no table=b"}}, "it: error: no table=b\n",
		},
		"also reported": {[]string{"report", `{"level":"error","table":"a"}`}, []plugin.Message{plugin.TableError{Table: "a", Message: "reported"}}, ""},
		"foreign table": {[]string{`{"level":"error","table":"z"}`}, []plugin.Message{plugin.TableError{Message: "table=z"}}, ""},
		"long line":     {[]string{`{"message":"` + long + `","level":"error"}`}, []plugin.Message{plugin.TableError{Message: long}}, ""},
		"after a flood": {append(slices.Repeat([]string{"noise"}, 20_000), `{"level":"fatal"}`), []plugin.Message{plugin.TableError{Message: "no message"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			launch, log := launch(t)
			client := open(t, launch, "local", must(os.Executable()))
			got := must(collect(t, client, plugin.SyncRequest{Tables: c.steps}))[2:]
			if !slices.Equal(got, c.want) || !strings.Contains(log.String(), c.log) {
				t.Errorf("got %.200s and the log %.200q", describe(got...), log)
			}
			if err := client.Close(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestDestinationThatOnlyLogsItsFailure(t *testing.T) {
	launch, _ := launch(t)
	client := open(t, launch, "local", script(t, `echo '{"level":"error","message":"batch lost"}'; exec "$SELF" "$@"`))
	wantError(t, client.Close(t.Context()), "batch lost")
}

func TestPluginThatDiesPartWay(t *testing.T) {
	launch, _ := launch(t)
	path := script(t, `exec "$SELF" "$@"`)
	_, err := collect(t, open(t, launch, "local", path), plugin.SyncRequest{Tables: []string{"die"}})
	wantError(t, err, "part way", "exit status 7", "out of luck")
	wantGone(t, path)
}

func TestPluginThatNeverListens(t *testing.T) {
	for body, want := range map[string][]string{
		"seq 100; echo no licence; exit 3": {"before it listened", "exit status 3", "ends:\n  72\n", "no licence"},
		"true":                             {"exit status 0", "printed nothing"},
		"echo thinking; exec sleep 60":     {"did not listen", "thinking"},
	} {
		launch, _ := launch(t)
		launch.StartLimit = time.Second
		path := script(t, body)
		_, err := Open(t.Context(), launch, &spec.Plugin{Registry: "local", Path: path})
		wantError(t, err, want...)
		wantGone(t, path)
	}
}

func TestCloseInterruptsAndThenKills(t *testing.T) {
	t.Parallel()
	launch, log := launch(t)
	path := script(t, `trap 'echo interrupted' INT; echo "$CQ_TELEMETRY_LEVEL $*"; "$SELF" "$@"; while :; do sleep 1; done`)
	client := open(t, launch, "local", path)
	if err := client.Close(t.Context()); err != nil {
		t.Error(err)
	}
	wantGone(t, path)
	for _, want := range []string{"it: none serve", "--no-sentry", "it: interrupted"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q:\n%s", want, log)
		}
	}
	if _, err := os.Stat(filepath.Dir(string(client.program.socket))); !os.IsNotExist(err) {
		t.Errorf("the socket's folder is left: %v", err)
	}
}

func TestSocketSuitsAnyTemporaryFolder(t *testing.T) {
	for _, name := range []string{strings.Repeat("long", 30), "a %41?#"} {
		t.Setenv("TMPDIR", filepath.Join(t.TempDir(), name))
		launch, _ := launch(t)
		client := open(t, launch, "local", must(os.Executable()))
		if mode := must(os.Stat(filepath.Dir(string(client.program.socket)))).Mode().Perm(); mode != 0o700 {
			t.Errorf("the socket's folder has mode %o", mode)
		}
	}
}
