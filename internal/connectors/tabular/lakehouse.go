package tabular

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/storage"
)

// A tableFormat keeps old and deleted rows in its data files, and a log of which files count.
type tableFormat struct {
	name string
	// log is the log's path in the table's folder, or a glob for it.
	log string
	// data is the folder of data files, if they have one of their own.
	data    string
	instead string
}

func tableFormats() []tableFormat {
	return []tableFormat{
		{"Delta Lake", "_delta_log/", "", "read it in a transform task with delta_scan, from DuckDB's delta extension"},
		{"Apache Iceberg", "metadata/*.metadata.json*", "data", "read it in a transform task with iceberg_scan, from DuckDB's iceberg extension"},
		{"Apache Hudi", ".hoodie/", "", "export its rows as plain Parquet files, and load those"},
	}
}

func (f tableFormat) refusal(folder string) error {
	return fmt.Errorf("%s is a table in the %s format (it has %s), whose files hold old and deleted rows too; %s", folder, f.name, f.log, f.instead)
}

// checkPlainFiles refuses a folder's or a glob's Parquet files if they belong to a table format.
func (r *reader) checkPlainFiles(ctx context.Context, matches []storage.Found) error {
	folders := parquetFolders(matches)
	if len(folders) == 0 {
		return nil
	}
	formats := tableFormats()
	for _, m := range matches {
		for _, f := range formats {
			if before, _, found := strings.Cut(m.Path.URL, "/"+f.log); found {
				return f.refusal(before)
			}
		}
	}
	if !locationOf(folders[0]).IsLocal() {
		// Each check is a request. A table's log lies above its partitions, and near the top.
		const maxRequests = 16
		folders = slices.DeleteFunc(folders, func(folder string) bool { return strings.Contains(path.Base(folder), "=") })
		folders = folders[:min(len(folders), maxRequests)]
	}
	return inParallel(ctx, len(folders)*len(formats), func(ctx context.Context, i int) error {
		folder, f := folders[i/len(formats)], formats[i%len(formats)]
		if folder, found := strings.CutSuffix(folder, strings.TrimPrefix(f.data+"/", "/")); found && r.hasLog(ctx, folder, f) {
			return f.refusal(folder)
		}
		return nil
	})
}

// hasLog is false for a folder that may not be listed, as those above the user's own often are.
func (r *reader) hasLog(ctx context.Context, folder string, f tableFormat) bool {
	within, pattern := path.Split(f.log)
	for entry, err := range r.Files.List(ctx, dag.Path{URL: folder + within}, false) {
		if matched, _ := path.Match(pattern, entry.Path.Name()); err == nil && (matched || pattern == "") {
			return true
		}
	}
	return false
}

// parquetFolders returns all the folders above the Parquet files, the outermost first.
func parquetFolders(matches []storage.Found) (folders []string) {
	seen := map[string]bool{}
	for _, m := range matches {
		if formatOf(m.Path.URL) != formatParquet {
			continue
		}
		url := m.Path.URL
		if locationOf(url).IsLocal() {
			absolute, _ := storage.Abs(m.Path) // Without it, nothing is looked at.
			url = absolute.URL
		}
		for folder, _ := path.Split(url); folder != "" && !strings.HasSuffix(folder, "://") && !seen[folder]; {
			seen[folder], folders = true, append(folders, folder)
			folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		}
	}
	slices.SortStableFunc(folders, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return folders
}
