package tabular

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
)

const (
	// hiveNull is the folder value that stands for NULL, as does NULL itself.
	hiveNull = "__HIVE_DEFAULT_PARTITION__"
	// partitionTypesKey names, in a Parquet file's metadata, the types of the columns that its folders hold.
	partitionTypesKey = "pintail.partition_types"
)

// partitionsOf returns the key=value folders on the way to a file. Of two with one key, it keeps the inner.
func partitionsOf(name string) []string {
	var found []string
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if strings.Index(folder, "=") < 1 || strings.Count(folder, "=") > 1 || strings.Contains(folder, "?") {
			continue
		}
		key := folder[:strings.Index(folder, "=")+1]
		found = append(slices.DeleteFunc(found, func(outer string) bool { return strings.HasPrefix(outer, key) }), folder)
	}
	return found
}

func (f file) keys() []string {
	keys := make([]string, len(f.partitions))
	for i, folder := range f.partitions {
		key, _, _ := strings.Cut(folder, "=")
		keys[i] = unescaped(key)
	}
	return keys
}

// partitionValue returns the value of the file's ith partition folder, and false for NULL.
func (f file) partitionValue(i int) (string, bool) {
	_, value, _ := strings.Cut(f.partitions[i], "=")
	return unescaped(value), value != hiveNull && !strings.EqualFold(value, "NULL")
}

// unescaped takes a stray percent sign to show that nothing was escaped.
func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// fileList returns a reader function's first arguments. DuckDB's own reading of
// folders is off, as it would overwrite a file's column of the same name.
func fileList(files []file) string { return pathsOf(files) + ", hive_partitioning = false" }

func pathsOf(files []file) string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	return pathList(paths)
}

// fromPaths adds the columns that come from the paths of files that share a layout,
// unless they have their own of those names, and returns SQL to select them.
func (t *table) fromPaths(files []file, own []string) (selected []string) {
	isOwn := func(name string) bool { return indexFold(own, name) >= 0 }
	byFile := func(value func(file) string) string {
		place := "file_index::BIGINT + 1"
		if len(files) == 1 {
			place = "1"
		} else if isOwn("file_index") { // It hides DuckDB's.
			place = fmt.Sprintf("coalesce(list_position([%s], filename), error('files cannot have both the columns file_index and filename'))",
				joinEach(files, func(f file) string { return quote(f.path) }))
		}
		return fmt.Sprintf("([%s]::VARCHAR[])[%s]", joinEach(files, value), place)
	}
	for i, key := range files[0].keys() {
		if isOwn(key) {
			continue
		}
		var values []string
		sql := byFile(func(f file) string {
			value, isSet := f.partitionValue(i)
			if !isSet {
				return "NULL"
			}
			values = append(values, value)
			return quote(value)
		})
		if c := t.textColumn(key, anyText); c.native != "" {
			sql += "::" + c.native
		} else {
			c.sampleFolders(slices.Compact(values))
		}
		selected = append(selected, sql+" AS "+ident(key))
	}
	if option(t.options, "filename", false) && !isOwn("filename") {
		t.nativeColumn("filename", "VARCHAR")
		selected = append(selected, byFile(func(f file) string { return quote(f.name()) })+" AS filename")
	}
	if t.Choose != nil {
		t.hasNameColumn = t.hasNameColumn || isOwn(t.NameColumn)
		t.nativeColumn(t.NameColumn, "VARCHAR")
		selected = append(selected, byFile(func(f file) string { return quote(f.lastingName) })+" AS "+ident(t.NameColumn))
	}
	return selected
}

// printedNumbers matches lines of numbers as programs print them: all in their shortest form, or all with a point.
var printedNumbers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:-?\d+(?:\.\d*[1-9])?\n)*|(?:-?\d+\.(?:0|\d*[1-9])\n)*)$`)
})

// sampleFolders takes in the values of partition folders. A program wrote them,
// so those that a type would change, such as NA or 1.50, are text.
func (c *column) sampleFolders(values []string) {
	for _, value := range values {
		c.sample(value)
	}
	best := c.best()
	if best == nil || c.declared != "" || len(values) == 0 {
		return
	}
	if slices.ContainsFunc(values, func(value string) bool { return slices.Contains(c.markers, value) }) ||
		isNumeric(best.typ) && !printedNumbers().MatchString(strings.Join(values, "\n")+"\n") {
		c.candidates, c.counterexample = nil, ""
	}
}

// checkedPartitions returns a select list that refuses text whose folder would be read as NULL.
func (w *writer) checkedPartitions() string {
	if len(w.partitions) == 0 {
		return "*"
	}
	return "* REPLACE (" + joinEach(w.partitions, func(name string) string {
		before := fmt.Sprintf("partition_by: column %q has the text '", name)
		const after = "', whose folder would stand for NULL; change that value, or partition by another column"
		return fmt.Sprintf("CASE WHEN %s::VARCHAR ILIKE 'null' OR %[1]s::VARCHAR = %s THEN error(%s || %[1]s::VARCHAR || %[4]s) ELSE %[1]s END AS %[1]s",
			ident(name), quote(hiveNull), quote(before), quote(after))
	}) + ")"
}

// recordPartitionTypes has each Parquet file keep what the names of its folders cannot.
func (w *writer) recordPartitionTypes() {
	if len(w.partitions) == 0 {
		return
	}
	types, metadata := new(dag.Object), new(dag.Object)
	for _, c := range w.columns {
		if slices.Contains(w.partitions, c.Name) {
			types.Set(c.Name, c.Type)
		}
	}
	given, _ := w.options["kv_metadata"].(*dag.Object)
	for key, value := range given.All() {
		metadata.Set(key, value)
	}
	w.options["kv_metadata"] = metadata.Set(partitionTypesKey, string(dag.AppendJSON(nil, types)))
}
