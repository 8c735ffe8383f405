package runs

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/store/storetest"
)

func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/scripts/*.txtar") // No files is an error below.
	harness.NeedPintail(t)
	onPostgreSQL := storetest.URL(t) != ""
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: files,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PINTAIL_DATABASE_URL", storetest.URL(t))
			env.Setenv("EXAMPLES", examples)
			env.Setenv("AWS_EC2_METADATA_DISABLED", os.Getenv("AWS_EC2_METADATA_DISABLED"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"pintail": runPintail, "status": expectStatus, "runid": keepRunID},
		Condition: func(name string) (bool, error) {
			if name != "postgresql" {
				return false, errors.New("the only condition of our own is postgresql")
			}
			return onPostgreSQL, nil
		},
	})
}

// runPintail is `pintail ARGUMENT…`, which must succeed, or after ! must fail.
func runPintail(script *testscript.TestScript, mustFail bool, args []string) {
	if err := script.Exec("pintail", args...); !mustFail {
		script.Check(err)
	} else if err == nil {
		script.Fatalf("the command succeeded")
	}
}

// expectStatus is `status N COMMAND…`, for a command that must exit with N.
func expectStatus(script *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := script.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	script.Check(err)
	if strconv.Itoa(status) != args[0] {
		script.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// keepRunID is `runid NAME`, which sets $NAME to the first run id in standard output.
func keepRunID(script *testscript.TestScript, _ bool, args []string) {
	id := regexp.MustCompile(`manual__[0-9T:.+-]+`).FindString(script.ReadFile("stdout"))
	if id == "" {
		script.Fatalf("no run id in standard output")
	}
	script.Setenv(args[0], id)
}
