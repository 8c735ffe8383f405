package parse

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// InMemory is the path of a database that lasts for one run.
const InMemory = ":memory:"

// A Profile is what a run keeps of profiles.yml. The file itself may hold secrets.
type Profile struct {
	manifest.Target
	// File is set if the target has more keys, which Output reads when they are needed.
	File string
}

// readProfile finds the target. With no profiles.yml, it has no Path.
func (p *parser) readProfile(project *yamldoc.Node) (Profile, error) {
	o := p.options
	profile := Profile{Target: manifest.Target{Name: cmp.Or(o.Target, "dev"), Schema: "main", ExternalRoot: "."}}
	key := path.Join(o.Dir, "<profile "+strconv.Quote(o.Target)+" "+strconv.FormatBool(o.UsesConnection)+">")
	if kept, found := p.files.Kept[key]; found {
		return profile, json.Unmarshal([]byte(kept), &profile)
	}
	if name := project.Get("profile"); name != nil || o.Profile != "" {
		profile.Profile = cmp.Or(o.Profile, manifest.Text(p.renderYAML(p.manifest.Root, name)))
	}
	for _, dir := range o.ProfileDirs {
		name := path.Join(dir, "profiles.yml")
		root, err := Files{p.files.Read, map[string]string{}}.yaml(name)
		if err == nil && root == nil {
			continue
		}
		if err == nil {
			err = p.readTarget(&profile, root)
		}
		if err != nil {
			return profile, err
		}
		kept, err := json.Marshal(profile)
		p.files.Kept[key] = string(kept)
		return profile, err
	}
	return profile, nil
}

func keysOf(node *yamldoc.Node) (keys []string) {
	if node != nil {
		for _, entry := range node.Entries {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}

func (p *parser) readTarget(profile *Profile, root *yamldoc.Node) error {
	named := root.Get(profile.Profile)
	if named == nil {
		return model.Problemf(root.At, "there is no profile %q, which %s asks for%s", profile.Profile, manifest.ProjectFile, suggest.Hint(profile.Profile, keysOf(root)))
	}
	profile.Name = cmp.Or(p.options.Target, manifest.Text(p.renderYAML(p.manifest.Root, named.Get("target"))), "default")
	output := named.Get("outputs").Get(profile.Name)
	if output == nil {
		return model.Problemf(named.At, "the profile has no target %q%s", profile.Name, suggest.Hint(profile.Name, keysOf(named.Get("outputs"))))
	}
	text := func(key string) string { return manifest.Text(p.renderYAML(p.manifest.Root, output.Get(key))) }
	profile.Schema, profile.ExternalRoot = cmp.Or(text("schema"), "main"), cmp.Or(text("external_root"), ".")
	profile.Threads, _ = strconv.Atoi(text("threads")) // With none, the default applies.
	if p.options.UsesConnection {
		return nil
	}
	if kind := text("type"); kind != "duckdb" {
		return model.Problemf(cmp.Or(output.Get("type"), output).At, "the adapter %q is not supported; choose a target whose type is duckdb", kind)
	}
	whole := cmp.Or(text("path"), InMemory)
	profile.Path, _, _ = strings.Cut(whole, "?")
	profile.Database = databaseName(profile.Path)
	for _, entry := range output.Entries {
		switch {
		case slices.Contains([]string{"plugins", "filesystems", "remote"}, entry.Key) && jinja.Truth(manifest.YAMLValue(entry.Value)):
			return model.Problemf(entry.At, "%s needs Python, and is not supported", entry.Key)
		case slices.Contains([]string{"settings", "config_options", "extensions", "attach", "secrets"}, entry.Key), whole != profile.Path:
			profile.File = root.At.File
		}
	}
	return nil
}

func databaseName(location string) string {
	if location == InMemory {
		return "memory"
	}
	if scheme, name, _ := strings.Cut(location, ":"); scheme == "md" || scheme == "motherduck" {
		return cmp.Or(name, "my_db")
	}
	name, _, _ := strings.Cut(strings.TrimLeft(path.Base(location), "."), ".")
	return name
}

// Output reads all of the target's keys from its file, as that is now. It is empty if there is no need.
func (profile Profile) Output(m *manifest.Manifest) (output *jinja.Dict, err error) {
	if profile.File == "" {
		return &jinja.Dict{}, nil
	}
	text, err := yamldoc.ReadFile(profile.File, profile.File)
	if err != nil {
		return nil, yamldoc.AsProblem(profile.File, err)
	}
	root, err := manifest.ParseYAML(profile.File, text)
	if err != nil {
		return nil, err
	}
	node := root.Get(profile.Profile).Get("outputs").Get(profile.Name)
	if node == nil {
		return nil, model.Problemf(dag.Position{File: profile.File}, "the target %q is gone", profile.Name)
	}
	x := &compile.Context{Manifest: m, Node: &manifest.Node{Package: m.Root, At: node.At}, Parsing: true}
	err = x.Do(func(c *jinja.Call) { output = manifest.Dict(compile.Evaluate(c, manifest.YAMLValue(node))) })
	return output, err
}
