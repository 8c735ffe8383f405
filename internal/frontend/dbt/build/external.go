package build

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// A File is where an external model is written.
type File struct {
	Location, Format string
	options          *jinja.Dict
}

// ExternalFile gives the file of the context's node, which is an external model.
func ExternalFile(x *compile.Context) (f File, err error) {
	config := x.Node.Config
	f.options = manifest.Joined(manifest.Dict(config["options"]))
	if config["delimiter"] != nil {
		f.options.Set("delimiter", config["delimiter"])
	}
	f.Format = cmp.Or(config.Text("format"), manifest.Text(manifest.Get(f.options, "format")))
	if f.Location, err = x.Render(config.Text("location")); f.Location == "" {
		if f.Location = x.Manifest.Target.ExternalRoot + "/" + x.Node.Alias; manifest.Get(f.options, "partition_by") == nil {
			f.Location += "." + cmp.Or(f.Format, "parquet")
		}
	}
	formats := []string{"parquet", "csv", "json"}
	if ext := strings.ToLower(strings.TrimPrefix(path.Ext(f.Location), ".")); f.Format == "" && slices.Contains(formats, ext) {
		f.Format = ext
	}
	if f.Location, f.Format = parse.FromFolder(x.Manifest.Target.Dir, f.Location), cmp.Or(f.Format, "parquet"); !slices.Contains(formats, f.Format) {
		return f, fmt.Errorf("the format is parquet, csv or json, not %q", f.Format)
	}
	return f, err
}

// copyOptions gives COPY's options, and the glob of the files that it writes.
func (f File) copyOptions() (options []string, written string) {
	options, written = []string{"format " + f.Format}, f.Location
	for key, value := range f.options.All() {
		name, text := strings.ToLower(manifest.Text(key)), manifest.Text(value)
		switch {
		case name == "format":
			continue
		case name == "partition_by":
			text = "(" + strings.Trim(strings.Join(manifest.Texts(value), ","), "()") + ")"
			written = f.Location + strings.Repeat("/*", strings.Count(text, ",")+2) + "." + f.Format
		case name == "per_thread_output" && manifest.Flag(value) && written == f.Location:
			written += "/*." + f.Format
		case slices.Contains([]string{"delimiter", "quote", "escape", "null"}, name) && !strings.HasPrefix(text, "'"):
			text = sqltext.Quote(text)
		}
		options = append(options, name+" "+text)
	}
	return options, written
}

// external writes the rows to a file, and makes a view that reads it.
func (j *job) external() error {
	file, err := ExternalFile(j.x)
	if err != nil {
		return err
	}
	if env := j.Environment; env != nil && strings.Contains(file.Location, "://") {
		return env.Refusal(file.Location)
	} else if env != nil {
		file.Location = env.OwnPath(file.Location)
	}
	columns, err := j.stage()
	if err != nil {
		return err
	}
	if j.result.Rows, err = j.Conn.Count(j.ctx, staged); err != nil {
		return err
	}
	source, filter := staged, ""
	if j.result.Rows == 0 { // A row of nulls gives the file its columns.
		source, filter = "(select s.* from (select 1) left join "+staged+" s on true)", " where "+each(quotedNames(columns), "%s is not null", " and ")
	}
	if place := (dag.Path{URL: file.Location}).Location(); place.Scheme == "" {
		if err := os.MkdirAll(path.Dir(file.Location), 0o777); err != nil {
			return err
		}
	}
	options, _ := file.copyOptions()
	return j.execAll(
		fmt.Sprintf("copy %s to %s (%s)", source, sqltext.Quote(file.Location), strings.Join(options, ", ")),
		fmt.Sprintf("create or replace view %s as from %s%s", j.this, file.reader(j.node), filter),
	)
}

// reader gives the call that reads the file.
func (f File) reader(n *manifest.Node) string {
	_, written := f.copyOptions()
	arguments := []string{sqltext.Quote(written)}
	for key, value := range manifest.Dict(n.Config[f.Format+"_read_options"]).All() {
		if text, isText := value.(string); isText {
			value = sqltext.Quote(text)
		}
		arguments = append(arguments, manifest.Text(key)+" = "+manifest.Text(value))
	}
	return fmt.Sprintf("read_%s(%s)", f.Format, strings.Join(arguments, ", "))
}

// RegisterExternals makes the missing views of the external models that the run
// reads but does not build. A database in memory has none from earlier runs.
func (r *Runner) RegisterExternals(ctx context.Context) error {
	for _, n := range r.Manifest.Nodes {
		isSelected := func(n *manifest.Node) bool { return slices.Contains(r.Selected, n.ID) }
		if n.Materialized() != "external" || isSelected(n) || !slices.ContainsFunc(n.Children, isSelected) {
			continue
		}
		x := r.Context(ctx, n)
		file, err := ExternalFile(x)
		if err = cmp.Or(err, r.MakeSchema(ctx, n)); err != nil {
			return err
		}
		if err := r.Conn.Exec(ctx, fmt.Sprintf("create view if not exists %s as from %s", x.RelationOf(n), file.reader(n))); err != nil {
			fmt.Fprintf(r.Log, "The file of %s cannot be read: %v\n", n.Name, err) // Only what reads it fails.
		}
	}
	return nil
}
