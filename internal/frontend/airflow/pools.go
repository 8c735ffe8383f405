package airflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// airflowCommand comes first on a task's PATH, since DAGs add their own pools with
// `airflow pools set`. A task has no way to the store, so it notes each pool in a
// file. All else goes to Airflow's own command.
const airflowCommand = `#!/bin/sh
if [ "$1 $2" = "pools set" ]; then
  printf '%s %s\n' "$4" "$3" >>"${PINTAIL_NEW_POOLS:?is needed, so give the operator append_env=True}"
  exit
fi
PATH=${PATH#*"${0%/*}":} exec airflow "$@"
`

func (r *Runtime) writeCommand() (err error) {
	r.commandWritten.Do(func() {
		folder := filepath.Join(r.home(), "bin")
		// Another process may be running the old one.
		draft := filepath.Join(folder, fmt.Sprint(".airflow-", os.Getpid()))
		err = errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(draft, []byte(airflowCommand), 0o700), os.Rename(draft, filepath.Join(folder, "airflow")))
	})
	return err
}

// storePools stores the pools that a task has noted in a file.
func (a *attempt) storePools(ctx context.Context, file string) error {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for line := range strings.Lines(string(text)) {
		number, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		slots, _ := strconv.Atoi(number)
		if slots < 1 || name == "" {
			return fmt.Errorf("`airflow pools set` takes a name and 1 or more slots, not %q and %q", name, number)
		}
		err = errors.Join(err, a.store.SetPool(ctx, name, slots))
	}
	return err
}
