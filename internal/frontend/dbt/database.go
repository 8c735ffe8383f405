package dbt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/taskenv"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/frontend/dbt/build"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/template/jinja"
	"github.com/pintail-data/pintail/operator"
)

// database gives the database, and the statements that ready a connection to it.
// A profile's is duckdb_default with other keys, so that later tasks can read its tables.
func (p *Project) database(task *operator.Task, connID string) (_ operator.Database, setup string, _ error) {
	target := p.Manifest.Target
	if target.Path == "" {
		return operator.Database{ConnID: connID}, "", nil
	}
	output, err := p.profile.Output(p.Manifest)
	location := parse.FromFolder(target.Dir, cmp.Or(manifest.Text(manifest.Get(output, "path")), target.Path))
	if location == parse.InMemory && task.Scratch != "" { // Tasks share it as a file, which ends with the run.
		location = filepath.Join(task.Scratch, "memory.duckdb")
	} else if env := taskenv.Of(task).Databases.Environment(); env != nil && !strings.Contains(location, ":") {
		location = env.OwnPath(location)
	}
	keys := new(dag.Object).Set("database", location)
	if settings := manifest.Joined(manifest.Dict(manifest.Get(output, "config_options")), manifest.Dict(manifest.Get(output, "settings"))); settings.Len() > 0 {
		keys.Set("settings", manifest.ToDAG(settings))
	}
	var extensions []any
	for _, extension := range manifest.Items(manifest.Get(output, "extensions")) {
		extensions = append(extensions, manifest.Text(cmp.Or(manifest.Get(extension, "name"), extension)))
	}
	if extensions != nil {
		keys.Set("extensions", extensions).Set("autoinstall_extensions", true)
	}
	for i, secret := range manifest.Items(manifest.Get(output, "secrets")) {
		name := cmp.Or(manifest.Text(manifest.Get(secret, "name")), fmt.Sprint("dbt_secret_", i))
		setup += fmt.Sprintf("create or replace secret %s (%s);\n", sqltext.QuoteName(name), optionList(manifest.Dict(secret), "name", "persistent"))
	}
	for _, other := range manifest.Items(manifest.Get(output, "attach")) {
		setup += "attach if not exists " + sqltext.Quote(parse.FromFolder(target.Dir, manifest.Text(manifest.Get(other, "path"))))
		if alias := manifest.Text(manifest.Get(other, "alias")); alias != "" {
			setup += " as " + sqltext.QuoteName(alias)
		}
		if options := optionList(manifest.Joined(manifest.Dict(other), manifest.Dict(manifest.Get(other, "options"))), "path", "alias", "options", "is_ducklake"); options != "" {
			setup += " (" + options + ")"
		}
		setup += ";\n"
	}
	return operator.Database{HookParams: keys}, setup, err
}

func optionList(options *jinja.Dict, except ...string) string {
	var parts []string
	for key, value := range options.All() {
		name, text := manifest.Text(key), manifest.Text(value)
		if _, isText := value.(string); isText && name != "type" && name != "provider" {
			text = sqltext.Quote(text)
		}
		if !slices.Contains(except, name) {
			parts = append(parts, name+" "+text)
		}
	}
	return strings.Join(parts, ", ")
}

// setupOfHooks gives the statements of on-run-start, such as SET and ATTACH, whose effect ends with a task's connection.
func (p *Project) setupOfHooks() (script string) {
	for _, hook := range p.Manifest.Start {
		x := &compile.Context{Invocation: compile.Invocation{Command: p.request.Command}, Manifest: p.Manifest, Node: hook}
		sql, _ := x.Compile() // If it fails, so will its task.
		for _, statement := range sqlparse.Parse(sqltext.DuckDB, sql.Text) {
			makesSecret := statement.Tokens.At(0).Is("CREATE") && statement.Tokens[:min(len(statement.Tokens), 5)].Has("SECRET") && !statement.Tokens.Has("PERSISTENT")
			if makesSecret || statement.IsSetup() && !statement.BeginsTransaction() {
				script += statement.Text + "\n;"
			}
		}
	}
	return script
}

// A use is what one task or command wants of a project's database.
type use struct {
	connID string
	vars   *dag.Object
	step   *step
}

// withRunner connects to the database, and does work there.
func (p *Project) withRunner(ctx context.Context, task *operator.Task, u use, work func(*build.Runner) error) (err error) {
	target, setup, err := p.database(task, u.connID)
	env := taskenv.Of(task).Databases.Environment()
	if location, _ := target.HookParams.Get("database"); err == nil && filepath.IsAbs(fmt.Sprint(location)) && (env != nil || p.Manifest.Target.Path == parse.InMemory) {
		err = os.MkdirAll(filepath.Dir(fmt.Sprint(location)), 0o700)
	}
	if err != nil {
		return err
	}
	session, err := taskenv.Of(task).Databases.Open(ctx, db.Request{ConnID: target.ConnID, HookParams: target.HookParams, Scratch: task.Scratch, Notify: task.Notify})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if session.Syntax() != sqltext.DuckDB || session.InMemory() {
		return operator.NoRetry(fmt.Errorf("a dbt project needs a DuckDB file or MotherDuck, and the connection %s is neither", cmp.Or(u.connID, db.DefaultConnID)))
	}
	if dir := p.Manifest.Target.Dir; dir != "" {
		setup += "set session file_search_path = " + sqltext.Quote(dir) + ";"
	}
	var hooks string
	if u.step != nil {
		for _, n := range u.step.nodes() {
			for _, hook := range compile.AllHooks(n) {
				hooks += hook.SQL + "\n;"
			}
		}
	}
	if hooks += p.setup(); u.step == nil || u.step.name != startTask {
		setup += p.setup()
	}
	return session.UseFor(ctx, setup+hooks, func(conn *db.Conn) (err error) {
		runner := &build.Runner{
			Invocation: p.invocation(task.RunKey, task.LogicalDate, task.FullRefresh), Session: session, Conn: conn, Log: task.Log, Scratch: task.Scratch, Environment: env,
			Writer: db.Writer{RunKey: task.RunKey, TaskID: task.TaskID, MapIndex: task.MapIndex, Generation: task.Generation},
		}
		if p.Messages != nil {
			runner.Log = io.MultiWriter(task.Log, p.Messages)
		}
		if _, err := runner.Script(ctx, setup); err != nil {
			return err
		}
		var name string
		if p.Manifest.Target.Path == "" {
			rows, err := conn.Fetch(ctx, "select current_database()")
			if err != nil {
				return err
			}
			name = fmt.Sprint(rows[0][0])
		}
		if runner.Manifest, err = p.variant(u.vars, name, task.FullRefresh); err != nil {
			return err
		}
		return work(runner)
	})
}
