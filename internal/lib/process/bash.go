package process

import (
	"context"
	"fmt"
	"os"
)

// longestArgument is well under what any system allows for one argument.
const longestArgument = 64 << 10

// A Script is a program for bash, run with -e and -o pipefail.
type Script struct {
	Text string
	// Private keeps the text out of the list of processes, at the cost of a fork.
	Private bool
}

// RunBash is Run for a script, which stands for the command's Path, Args and Files.
func (s *Supervisor) RunBash(ctx context.Context, script Script, command Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	mark, err := s.prepare()
	if err != nil {
		return err
	}
	if script.Private || len(script.Text) > longestArgument {
		file, err := unnamedFile()
		if err == nil {
			defer func() { _ = file.Close() }()
			_, err = file.WriteAt([]byte(script.Text), 0)
		}
		if err != nil {
			return fmt.Errorf("cannot hand the script to bash: %w", err)
		}
		script.Text, command.Files = `eval "$(</dev/fd/3)" 3<&-`, []*os.File{file}
	}
	command.Path, command.Args = s.bash, []string{"bash", "-e", "-o", "pipefail", "-c", "--", script.Text}
	return s.run(ctx, command, mark)
}
