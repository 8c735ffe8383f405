package load

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// IgnoreFile lists what is not a DAG file, in its folder and those below.
const IgnoreFile = ".airflowignore"

// An ignoreRule is one line of an IgnoreFile.
type ignoreRule struct {
	matches func(path string, isFolder bool) bool
	// restores undoes the rules before it.
	restores bool
}

type ignoreRules []ignoreRule

// within adds the rules of a folder's IgnoreFile. They are globs as in
// .gitignore, unless Airflow is set to take regular expressions on paths below root.
func (rules ignoreRules) within(root, folder string) ignoreRules {
	text, _ := os.ReadFile(filepath.Join(folder, IgnoreFile))
	rules = slices.Clip(rules)
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if os.Getenv("AIRFLOW__CORE__DAG_IGNORE_FILE_SYNTAX") != "regexp" {
			rules = append(rules, globRule(folder, line))
		} else if pattern, err := regexp.Compile(line); err == nil {
			rules = append(rules, ignoreRule{matches: func(path string, _ bool) bool { return pattern.MatchString(below(root, path)) }})
		}
	}
	return rules
}

func globRule(folder, line string) ignoreRule {
	line, restores := strings.CutPrefix(line, "!")
	line, onlyFolders := strings.CutSuffix(line, "/")
	if !strings.Contains(line, "/") {
		line = "**/" + line
	}
	return ignoreRule{restores: restores, matches: func(path string, isFolder bool) bool {
		matched, _ := doublestar.Match(strings.TrimPrefix(line, "/"), below(folder, path)) // A broken pattern matches nothing.
		return matched && (isFolder || !onlyFolders)
	}}
}

func below(folder, path string) string {
	relative, _ := filepath.Rel(folder, path)
	return filepath.ToSlash(relative)
}

func (rules ignoreRules) ignore(path string, isFolder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if rule.matches(path, isFolder) {
			return !rule.restores
		}
	}
	return false
}
