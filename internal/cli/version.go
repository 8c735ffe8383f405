package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/db/duckdb/edition"
)

const modulePath = "github.com/pintail-data/pintail"

func (s *session) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if s.json {
				s.out.JSON(new(dag.Object).Set("version", version()).Set("go", runtime.Version()).Set("platform", platform).Set("duckdb", edition.Version))
			} else {
				s.out.Line("pintail %s (%s, %s, DuckDB %s)", version(), runtime.Version(), platform, edition.Version)
			}
		},
	}
}

// version is that of Pintail's module, as the Go tool recorded it in the binary.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == modulePath && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "devel"
}
