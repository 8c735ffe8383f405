package cloudquery

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// staleTables names the tables whose old rows may go from a destination.
//
// Every SDK tells of some failures only in its log, and then ends its stream as
// usual. That of a grpc plugin is out of sight, so nothing proves its tables
// complete: their rows go only if the spec asks, and nothing hints at a failure.
func (t *transfer) staleTables(destination *spec.Destination) []string {
	if destination.WriteMode != spec.OverwriteDeleteStale {
		return nil
	}
	unseen := t.config.Registry == "grpc"
	keep := func(format string, args ...any) {
		t.Notify(fmt.Sprintf("source %s: a grpc plugin can fail in silence, so any old rows stay in ", t.config.Name) + fmt.Sprintf(format, args...))
	}
	switch {
	case unseen && t.tables.errorCount() > 0:
		return nil
	case unseen && !destination.WriteModeStated:
		keep("%s; to delete them, use registry: local, or write write_mode: %s in the spec", destination.Name, spec.OverwriteDeleteStale)
		return nil
	}
	var stale, doubtful []string
	for _, table := range t.tables.complete(t.config.Backend != nil) {
		if unseen && table.Rows == 0 {
			doubtful = append(doubtful, table.Table)
		} else {
			stale = append(stale, table.Table)
		}
	}
	if len(doubtful) > 0 {
		keep("the tables of %s that got none (registry: local would delete them): %s", destination.Name, strings.Join(doubtful, ", "))
	}
	return stale
}
