package e2e

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/app/program"
	"github.com/pintail-data/pintail/internal/cli"
	"github.com/pintail-data/pintail/internal/project/registry"
)

var update = flag.Bool("update", false, "write the generated parts of the manual")

const (
	refresh   = "go test ./e2e -run Reference -update"
	generated = "<!-- The rest of this page is generated: " + refresh + " -->\n"
)

// expectGenerated compares the generated part of a page, and returns the part before it.
func expectGenerated(t *testing.T, page, want string) (head string) {
	head, got, marked := strings.Cut(harness.ReadText(t, page), generated)
	switch {
	case !marked:
		t.Errorf("%s lacks the line %s", page, generated)
	case *update:
		if err := os.WriteFile(page, []byte(head+generated+want), 0o644); err != nil {
			t.Error(err)
		}
	case got != want:
		t.Errorf("%s is stale; run %s", page, refresh)
	}
	return head
}

func TestReferenceOfCommands(t *testing.T) {
	var page strings.Builder
	var describe func(command *cobra.Command, heading string)
	describe = func(command *cobra.Command, heading string) {
		about := command.Long
		if about == "" {
			about = strings.TrimSuffix(command.Short, ".") + "."
		}
		fmt.Fprintf(&page, "\n%s `%s`\n\n%s\n", heading, command.CommandPath(), strings.ReplaceAll(about, "\n", " "))
		var help []string
		if command.Runnable() && (!command.HasSubCommands() || strings.Contains(command.Use, " ")) {
			help = append(help, command.UseLine())
		}
		if flags := command.LocalFlags().FlagUsages(); flags != "" {
			help = append(help, strings.TrimSuffix(flags, "\n"))
		}
		if command.HasExample() {
			help = append(help, "Examples:\n"+command.Example)
		}
		if help != nil {
			fmt.Fprintf(&page, "\n```text\n%s\n```\n", strings.Join(help, "\n\n"))
		}
		if command.HasParent() {
			heading += "#"
		}
		for _, child := range command.Commands() {
			if child.IsAvailableCommand() {
				describe(child, heading)
			}
		}
	}
	describe(cli.Commands(), "##")
	expectGenerated(t, "../docs/commands.md", page.String())
}

func TestReferenceOfOperators(t *testing.T) {
	parts, err := (*program.App)(pintail.New()).Parts()
	if err != nil {
		t.Fatal(err)
	}
	operators, err := registry.New(parts.Operators...)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	// Keys whose values have keys of their own, each type once.
	var nested []registry.Key
	nameOf := func(key registry.Key) string {
		i := slices.IndexFunc(nested, func(known registry.Key) bool { return known.Type == key.Type })
		if i < 0 {
			i, nested = len(nested), append(nested, key)
		}
		return nested[i].Name
	}
	table := func(heading string, keys []registry.Key) {
		fmt.Fprintf(&page, "\n%s\n\n| Key | Default | Meaning |\n|---|---|---|\n", heading)
		for _, key := range keys {
			if key.Doc == "" {
				t.Errorf("the key %s under %s has no doc tag", key.Name, heading)
			}
			preset, meaning := "", strings.ReplaceAll(key.Doc, "|", `\|`)
			switch {
			case key.Required:
				preset = "Required"
			case key.Default != "":
				preset = "`" + key.Default + "`"
			case key.Type.Kind() == reflect.Bool:
				preset = "`false`"
			}
			if key.Enum != nil {
				meaning += " One of `" + strings.Join(key.Enum, "`, `") + "`."
			}
			if key.Short {
				meaning += " It may stand for the whole map."
			}
			if key.Inner() != nil {
				meaning += fmt.Sprintf(" [Its keys](#inside-%s).", nameOf(key))
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", key.Name, preset, strings.ReplaceAll(meaning, "$", `\$`))
		}
	}
	for _, kind := range operators.Kinds() {
		table("## `"+kind.Name+"`", kind.Keys)
	}
	for i := 0; i < len(nested); i++ {
		table("## Inside `"+nested[i].Name+"`", nested[i].Inner())
	}
	overview := expectGenerated(t, "../docs/operators.md", page.String())
	for _, kind := range operators.Kinds() {
		harness.ExpectAll(t, overview, "(#"+kind.Name+")")
	}
}
