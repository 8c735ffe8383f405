package python

import (
	"os"
	"regexp"
	"runtime"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/interpreter"
	"github.com/pintail-data/pintail/internal/lib/process"
)

// modules are the sources that the parent runs, each after those that it imports.
var modules = sync.OnceValue(func() []byte { return dag.AppendJSON(nil, interpreter.Modules()) })

var heavyImport = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(?:from|import(?:[\w. ]+,)*) +(numpy|pandas|polars|pyarrow)\b`)
})

// parentFor describes the warm interpreter that suits a file.
func parentFor(name, file string, getsTables bool) (process.Parent, error) {
	args, err := interpreter.Command(name)
	if err != nil {
		return process.Parent{}, err
	}
	source, err := os.ReadFile(file)
	return process.Parent{Args: append(args, preloads(source, getsTables)...), Input: modules()}, err
}

// preloads names the libraries to import before forking. Polars and DuckDB are
// never among them, since their threads do not survive a fork. Nor is anything
// on macOS, where the system's own libraries do not.
func preloads(source []byte, getsTables bool) []string {
	imports := map[string]bool{}
	for _, match := range heavyImport().FindAllSubmatch(source, -1) {
		imports[string(match[1])] = true
	}
	switch {
	case runtime.GOOS != "linux":
		return nil
	case imports["pandas"] || getsTables && !imports["polars"] && !imports["pyarrow"]:
		return []string{"pandas", "pyarrow.parquet", "pyarrow.pandas_compat"}
	case imports["pyarrow"]:
		return []string{"pyarrow.parquet"}
	case imports["numpy"]:
		return []string{"numpy"}
	}
	return nil
}
