// Package interpreter finds a Python, and has the program that keeps it warm as a process.Parent.
package interpreter

import (
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
)

const environment = ".venv"

//go:embed program/boot.py
var boot string

//go:embed program/pintail_*.py
var program embed.FS

// Modules gives the sources of the warm parent, by name. The last one's main is run.
func Modules() *dag.Object {
	sources := new(dag.Object)
	for _, name := range []string{"pintail_frames", "pintail_values", "pintail_turns", "pintail_call", "pintail_parent"} {
		source, _ := program.ReadFile("program/" + name + ".py") // It is embedded.
		sources.Set(name, string(source))
	}
	return sources
}

// Command gives the command line that runs Modules, for an interpreter or its environment's folder.
func Command(interpreter string) ([]string, error) {
	path, err := findInterpreter(interpreter)
	return []string{path, "-u", "-c", boot}, err
}

// findInterpreter returns the absolute path of the Python to run.
func findInterpreter(name string) (string, error) {
	if name == "" {
		name = "python3"
		if _, err := os.Stat(environment); err == nil {
			name = environment
		}
	}
	if info, err := os.Stat(filepath.Join(name, "bin")); err == nil && info.IsDir() {
		name = filepath.Join(name, "bin", "python")
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("cannot find Python; install it, or name another with interpreter: %w", err)
	}
	return filepath.Abs(path) // A link is not followed, as that would leave its environment.
}
