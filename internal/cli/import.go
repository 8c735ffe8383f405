package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/app/service"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

func (s *session) importCommand(kind connection.Kind) *cobra.Command {
	var file wire.Export
	command := &cobra.Command{
		Use: "import FILE|-", Args: cobra.ExactArgs(1),
		Short:   fmt.Sprintf("Store all that `airflow %ss export` wrote, or nothing", kind),
		Example: fmt.Sprintf("  airflow %[1]ss export %[1]ss.json\n  pintail %[1]ss import %[1]ss.json", kind),
		RunE: s.with(func(ctx context.Context, at service.Service, args []string) (err error) {
			file.Name = args[0]
			if file.Text, err = readExport(file.Name); err != nil {
				return model.Invalid(err)
			}
			done, err := at.Import(ctx, kind, file)
			if err == nil {
				s.reportImport(kind, done)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&file.Overwrite, "overwrite", false, fmt.Sprintf("replace stored %ss of the same names", kind))
	return command
}

func readExport(name string) (string, error) {
	if name != "-" {
		return yamldoc.ReadFile(name, name)
	}
	text, err := textOrInput(name)
	if err != nil {
		return "", err
	}
	return yamldoc.Decode(name, []byte(text))
}

func (s *session) reportImport(kind connection.Kind, done wire.Imported) {
	added, replaced := int64(len(done.Stored)-len(done.Replaced)), int64(len(done.Replaced))
	s.result(new(dag.Object).Set("new", added).Set("replaced", replaced), "Stored %ss: %d new, %d replaced.", kind, added, replaced)
	for _, name := range slices.Sorted(maps.Keys(done.Hidden)) {
		s.err.Note("Tasks will not see %s while %s defines it too.", name, done.Hidden[name])
	}
}
