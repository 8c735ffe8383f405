package cli

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/model"
)

//go:embed all:starter
var starter embed.FS

func (s *session) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [DIR]", Short: "Write a small working project", Args: cobra.MaximumNArgs(1),
		Long: "Write a small working project, with the schema and settings that let editors check DAG files.\nIt never writes over a file.",
		RunE: func(_ *cobra.Command, args []string) error {
			dir, err := filepath.Abs(append(args, ".")[0])
			if err != nil {
				return err
			}
			schema, err := s.fileSchema()
			if err != nil {
				return err
			}
			kept, err := writeStarter(dir, schema)
			if err != nil {
				return err
			}
			s.confirm("Wrote a project in %s.", dir)
			if len(kept) > 0 {
				s.err.Note("Left as they were: %s", strings.Join(kept, ", "))
			}
			if !s.json {
				s.out.Line("\nRun its pipeline:\n  %s", commandLine("pintail", "run", s.shorten(filepath.Join(dir, "dags", "sightings.yaml"))))
			}
			return nil
		},
	}
}

// writeStarter writes the starter's files, except those that dir has already.
func writeStarter(dir string, schema []byte) (kept []string, err error) {
	if _, err := os.Stat(filepath.Join(dir, "pintail.yaml")); err == nil {
		return nil, model.Invalidf("%s is a project already, since it has a pintail.yaml", dir)
	}
	write := func(name string, text []byte) error {
		target := filepath.Join(dir, name)
		if _, err := os.Lstat(target); err == nil {
			kept = append(kept, name)
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		return os.WriteFile(target, text, 0o666)
	}
	if err := write(schemaFile, schema); err != nil {
		return nil, err
	}
	err = fs.WalkDir(starter, "starter", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := starter.ReadFile(path)
		if err != nil {
			return err
		}
		return write(strings.TrimPrefix(path, "starter/"), text)
	})
	return kept, err
}
