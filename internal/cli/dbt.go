package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/internal/api/client"
	"github.com/pintail-data/pintail/internal/frontend/dbt"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/deps"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/frontend/dbt/parse"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// A dbtCall is one of the dbt commands, and its flags.
type dbtCall struct {
	*session
	request                 dbt.Request
	projectDir, profilesDir string
	eventTimes              [2]string
	warnError               bool
}

func (s *session) dbtCommand() *cobra.Command {
	c := &dbtCall{session: s}
	var form, arguments string
	list := c.selecting("ls", "list", "List a project's nodes", func(_ context.Context, p *dbt.Project) error { return c.list(p, form) })
	list.Aliases = []string{"list"}
	list.Flags().StringVar(&form, "output", "selector", "show each node's `FORM`: selector, name, path or json")
	operation := &cobra.Command{Use: "run-operation MACRO", Short: "Call a macro", Args: cobra.ExactArgs(1), RunE: func(command *cobra.Command, args []string) error {
		p, err := c.load(command, "run-operation")
		if err != nil {
			return err
		}
		p.Messages = &dbtConsole{dbtCall: c}
		return c.alone(func(task *operator.Task) error { return p.RunOperation(command.Context(), task, args[0], arguments) })
	}}
	operation.Flags().StringVar(&arguments, "args", "", "the macro's arguments, as a map in `YAML`")
	root := family("dbt", "Run a dbt project, with no DAG and no Python",
		c.selecting("build", "build", "Build seeds, models and snapshots, and test each", c.run),
		c.selecting("run", "run", "Build models", c.run),
		c.selecting("test", "test", "Run tests", c.run),
		c.selecting("seed", "seed", "Load seeds", c.run),
		c.selecting("snapshot", "snapshot", "Update snapshots", c.run),
		c.selecting("compile", "compile", "Write each node's SQL to target/compiled", c.inspect),
		list,
		&cobra.Command{Use: "deps", Short: "Install a project's packages", Args: cobra.NoArgs, RunE: c.deps},
		family("source", "Look at sources", c.selecting("freshness", "freshness", "Check how old each source's rows are", c.inspect)),
		operation,
	)
	flags := root.PersistentFlags()
	flags.StringVar(&c.projectDir, "project-dir", "", "the `DIR` that has dbt_project.yml (default this one, or the nearest above)")
	flags.StringVar(&c.profilesDir, "profiles-dir", "", "the `DIR` that has profiles.yml (default this one, the project's, or ~/.dbt)")
	flags.StringVar(&c.request.Profile, "profile", "", "use the profile `NAME`")
	flags.StringVarP(&c.request.Target, "target", "t", "", "use the profile's target `NAME`")
	flags.StringVar(&c.request.VarsYAML, "vars", "", "values for var(), as a map in `YAML`")
	flags.IntVar(&c.request.Threads, "threads", 0, "run `N` nodes at once (default the profile's, or 1)")
	flags.BoolVarP(&s.quiet, "quiet", "q", false, "print only failures")
	flags.BoolVar(&c.warnError, "warn-error", false, "exit with status 1 if there is a warning")
	for _, name := range []string{"no-use-colors", "no-partial-parse", "no-version-check", "no-send-anonymous-usage-stats"} {
		flags.Bool(name, false, "") // Scripts pass these to dbt, and here they are always so.
		_ = flags.MarkHidden(name)
	}
	return root
}

// A wordList is a flag that also takes the words after it, as dbt's --select does.
type wordList struct {
	words   *[]string
	command *cobra.Command
	// owners has the list of each argument so far that is no flag, and then the latest list.
	owners *[]*[]string
}

func (wordList) String() string { return "" }
func (wordList) Type() string   { return "strings" }

func (l wordList) Set(word string) error {
	l.pad(l.command.Flags().NArg())
	*l.words, (*l.owners)[len(*l.owners)-1] = append(*l.words, word), l.words
	return nil
}

func (l wordList) pad(arguments int) {
	for len(*l.owners) <= arguments {
		*l.owners = append(*l.owners, (*l.owners)[len(*l.owners)-1])
	}
}

// selecting makes a command that works on some of a project's nodes. which is its name in templates.
func (c *dbtCall) selecting(use, which, short string, work func(context.Context, *dbt.Project) error) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short}
	list := func(words *[]string, owners *[]*[]string) wordList { return wordList{words, command, owners} }
	owners, r, flags := &[]*[]string{nil}, &c.request, command.Flags()
	flags.VarP(list(&r.Select, owners), "select", "s", "take only the `NODES` that these selectors name")
	flags.VarP(list(&r.Select, owners), "models", "m", "")
	_ = flags.MarkHidden("models")
	flags.Var(list(&r.Exclude, owners), "exclude", "leave out the `NODES` that these selectors name")
	flags.Var(list(&r.Kinds, owners), "resource-type", "take only nodes of these `KINDS`")
	flags.StringVar(&r.Selector, "selector", "", "use the selector `NAME` of selectors.yml")
	flags.StringVar(&r.Indirect, "indirect-selection", "", "which tests come with a node: `MODE` is eager, cautious, buildable or empty")
	flags.BoolVarP(&r.FullRefresh, "full-refresh", "f", false, "build incremental models from nothing")
	if which == "build" || which == "run" {
		flags.StringVar(&c.eventTimes[0], "event-time-start", "", "run microbatch models from this `TIME`")
		flags.StringVar(&c.eventTimes[1], "event-time-end", "", "run microbatch models up to this `TIME`")
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		list(nil, owners).pad(len(args))
		for i, word := range args {
			if (*owners)[i] == nil {
				return model.Invalidf("unexpected argument %q; to choose nodes, use --select", word)
			}
			*(*owners)[i] = append(*(*owners)[i], word)
		}
		p, err := c.load(command, which)
		if err != nil {
			return err
		}
		return work(command.Context(), p)
	}
	return command
}

// findProject gives the dbt project's folder, and the current one.
func (c *dbtCall) findProject() (dir, here string, err error) {
	if here, err = os.Getwd(); err != nil {
		return "", "", err
	}
	given := cmp.Or(c.projectDir, os.Getenv("DBT_PROJECT_DIR"))
	if dir, err = filepath.Abs(given); err != nil {
		return "", "", err
	}
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, manifest.ProjectFile)); err == nil {
			return dir, here, nil
		} else if given != "" || dir == filepath.Dir(dir) {
			return "", "", model.Invalidf("there is no %s in %s; name the project's folder with --project-dir", manifest.ProjectFile, cmp.Or(given, here))
		}
	}
}

func (c *dbtCall) load(command *cobra.Command, which string) (*dbt.Project, error) {
	if isRemote() {
		return nil, client.Unsupported("`" + command.CommandPath() + "`")
	}
	dir, here, err := c.findProject()
	if err != nil {
		return nil, err
	}
	w, err := c.open(dir)
	if err != nil {
		return nil, err
	}
	r := c.request
	r.Command, r.Dir, r.SkipSeeds = which, w.Loader.NameOf(dir), which == "list"
	r.Target, r.Profile = cmp.Or(r.Target, os.Getenv("DBT_TARGET")), cmp.Or(r.Profile, os.Getenv("DBT_PROFILE"))
	if from := w.Loader.NameOf(here); from != "." {
		r.PathsFrom = here
	}
	home, _ := os.UserHomeDir() // With none, the others will do.
	r.ProfileDirs = []string{w.Loader.NameOf(here), r.Dir, filepath.Join(home, ".dbt")}
	if given := cmp.Or(c.profilesDir, os.Getenv("DBT_PROFILES_DIR")); given != "" {
		r.ProfileDirs = []string{parse.FromFolder(r.PathsFrom, given)}
		if _, err := os.Stat(filepath.Join(r.ProfileDirs[0], "profiles.yml")); err != nil {
			return nil, model.Invalidf("there is no profiles.yml in %s", given)
		}
	}
	for i, moment := range []*time.Time{&r.EventTimeStart, &r.EventTimeEnd} {
		var ok bool
		if *moment, ok = compile.ParseTime(c.eventTimes[i]); !ok && c.eventTimes != [2]string{} {
			return nil, model.Invalidf("--event-time-start and --event-time-end go together, and each takes a date or an ISO 8601 time")
		}
	}
	file, problems := w.Loader.Open(filepath.Join(dir, manifest.ProjectFile), yamldoc.ReadFile)
	if problems != nil {
		return nil, model.Invalid(problems)
	}
	p, err := dbt.Load(parse.Files{Read: file.Read, Kept: map[string]string{file.Name: file.Text}}, r)
	if err != nil {
		return nil, err
	}
	for _, warning := range p.Warnings {
		c.err.Note("Warning: %s", warning)
	}
	return p, nil
}

// alone does work that is no run.
func (c *dbtCall) alone(work func(*operator.Task) error) error {
	task := c.workspace.LoneTask()
	task.Log = io.Discard
	defer func() { _ = os.RemoveAll(task.Scratch) }()
	return work(task)
}

func (c *dbtCall) deps(command *cobra.Command, _ []string) error {
	dir, _, err := c.findProject()
	if err != nil {
		return err
	}
	installer := deps.Installer{Hub: cmp.Or(os.Getenv("DBT_PACKAGE_HUB_URL"), deps.DefaultHub), Installed: func(name, version string) {
		c.out.Done("Installed %s %s", name, version)
	}}
	return model.Invalid(installer.Install(command.Context(), dir))
}
