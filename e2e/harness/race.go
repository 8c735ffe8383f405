//go:build race

package harness

// The race detector watches the program too.
func init() { buildFlags = append(buildFlags, "-race") }
