package wire

import (
	"strings"
	"unicode"

	"github.com/pintail-data/pintail/internal/model"
)

// Export is a file of connections or variables from Airflow.
type Export struct {
	Name      string `json:"name" doc:"The file's name, whose extension gives the format: .yaml, .env, or else JSON."`
	Text      string `json:"text"`
	Overwrite bool   `json:"overwrite,omitempty" doc:"Replace stored entries of the same names."`
}

// Imported says what an import did.
type Imported struct {
	Stored   []string          `json:"stored"`
	Replaced []string          `json:"replaced"`
	Hidden   map[string]string `json:"hidden" doc:"The source, by name, whose definition tasks get instead."`
}

// CheckName refuses what cannot name a connection, a variable or a pool.
func CheckName(what, name string) error {
	if name == "" || len(name) > 250 || strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl) {
		return model.Invalidf("%q cannot name a %s; use 1 to 250 printable characters, with no space at either end", name, what)
	}
	return nil
}

// A Pool limits how many tasks run at once, across all runs.
type Pool struct {
	Name         string
	Slots, InUse int
	// Source says where it is defined.
	Source string
}

// ServerSource is where a remote server's connections, variables and pools are said to be defined.
const ServerSource = "server"
