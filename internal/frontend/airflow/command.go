package airflow

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// airflowCommand comes first on a task's PATH. It gives `airflow pools` to Pintail,
// since DAGs add their own pools that way, and all else to Airflow's own command.
const airflowCommand = `#!/bin/sh
case "$1 $2" in
"pools set") cd %[1]s && exec %[2]s pools set -- "$3" "$4" ;;
"pools get" | "pools delete") cd %[1]s && exec %[2]s pools "$2" -- "$3" ;;
"pools list") cd %[1]s && exec %[2]s pools list ;;
esac
PATH=${PATH#*%[3]s:} exec airflow "$@"
`

func (r *Runtime) writeCommand() (err error) {
	r.commandWritten.Do(func() {
		quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
		folder := filepath.Join(r.home(), "bin")
		self, selfErr := os.Executable()
		script := fmt.Sprintf(airflowCommand, quote(r.Dir), quote(self), quote(folder))
		// Another process may be running the old one.
		draft := filepath.Join(folder, fmt.Sprint(".airflow-", os.Getpid()))
		err = errors.Join(selfErr, os.MkdirAll(folder, 0o700), os.WriteFile(draft, []byte(script), 0o700), os.Rename(draft, filepath.Join(folder, "airflow")))
	})
	return err
}
