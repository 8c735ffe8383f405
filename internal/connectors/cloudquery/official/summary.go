package official

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/spec"
)

// A Count is a table's rows and errors. Those that the summary gives to no
// table have an empty Table.
type Count struct {
	Table        string
	Rows, Errors int64
}

// An entry is the summary of one source and one of its destinations.
type entry struct {
	Source            string `json:"source_name"`
	Rows              int64  `json:"resources"`
	SourceErrors      int64  `json:"source_errors"`
	DestinationErrors int64  `json:"destination_errors"`
	// Only later versions count each table.
	RowsOf   map[string]int64 `json:"resources_per_table"`
	ErrorsOf map[string]int64 `json:"errors_per_table"`
}

func readSummary(path string, sources []*spec.Source) ([]Count, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var counts []Count
	seen := map[string]bool{}
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var e entry
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("cannot read CloudQuery's summary: %w", err)
		}
		// Each destination's entry repeats the source's figures.
		if !seen[e.Source] {
			counts, seen[e.Source] = append(counts, e.sourceCounts()...), true
		}
		counts = append(counts, Count{Errors: e.DestinationErrors})
	}
	for _, source := range sources {
		if !seen[source.Name] {
			return counts, fmt.Errorf("CloudQuery wrote no summary of the source %s, so the sync may have failed; its plugin must speak protocol v3", source.Name)
		}
	}
	return counts, nil
}

func (e entry) sourceCounts() (counts []Count) {
	tables := slices.AppendSeq(slices.Collect(maps.Keys(e.RowsOf)), maps.Keys(e.ErrorsOf))
	slices.Sort(tables)
	for _, table := range slices.Compact(tables) {
		counts = append(counts, Count{Table: table, Rows: e.RowsOf[table], Errors: e.ErrorsOf[table]})
		e.Rows, e.SourceErrors = e.Rows-e.RowsOf[table], e.SourceErrors-e.ErrorsOf[table]
	}
	return append(counts, Count{Rows: max(e.Rows, 0), Errors: max(e.SourceErrors, 0)})
}
