package cloudquery

import (
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// staleTables names the tables whose old rows may go from a destination.
//
// Every SDK reports some failures only in its log, and then ends its stream as
// usual. A grpc plugin's log cannot be read, so its old rows are deleted only if
// the spec sets write_mode, the sync had no errors and the table got new rows.
func (t *transfer) staleTables(destination *spec.Destination) []string {
	if destination.WriteMode != spec.OverwriteDeleteStale {
		return nil
	}
	logUnavailable := t.config.Registry == "grpc"
	keep := func(format string, args ...any) {
		t.Notify(fmt.Sprintf("source %s: a grpc plugin can fail in silence, so any old rows stay in ", t.config.Name) + fmt.Sprintf(format, args...))
	}
	switch {
	case logUnavailable && t.tables.errorCount() > 0:
		return nil
	case logUnavailable && !destination.WriteModeStated:
		keep("%s; to delete them, use registry: local, or write write_mode: %s in the spec", destination.Name, spec.OverwriteDeleteStale)
		return nil
	}
	var stale, empty []string
	for _, table := range t.tables.complete(t.config.Backend != nil) {
		if logUnavailable && table.Rows == 0 {
			empty = append(empty, table.Table)
		} else {
			stale = append(stale, table.Table)
		}
	}
	if len(empty) > 0 {
		keep("the tables of %s that got none (registry: local would delete them): %s", destination.Name, strings.Join(empty, ", "))
	}
	return stale
}
