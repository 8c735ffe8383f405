package project

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

// A section is a map of settings in pintail.yaml. Its keys are those that are
// asked for, and PINTAIL_<SECTION>_<KEY> wins over each.
type section struct {
	reader *configReader
	// name is empty at the top of the file, and node is nil if the file lacks the section.
	name string
	node *yamldoc.Node
	keys []string
}

// A scalar is one setting's text, with the name and the place that it was given by.
type scalar struct {
	name, text string
	at         dag.Position
}

func (s *section) get(key string) *yamldoc.Node {
	s.keys = append(s.keys, key)
	return s.node.Get(key)
}

func (s *section) section(key string) *section {
	return &section{reader: s.reader, name: key, node: s.get(key)}
}

// close reports the keys that nothing asked for.
func (s *section) close() {
	for _, entry := range s.reader.entries(cmp.Or(s.name, configFile), s.node) {
		if !slices.Contains(s.keys, entry.Key) {
			// A typo such as client_secret:hunter2 makes a key of a secret.
			key, _, _ := strings.Cut(entry.Key, ":")
			s.reader.report(entry.At, "unknown key %q%s", key, suggest.Hint(key, s.keys))
		}
	}
}

// report describes a mistake in the section as a whole.
func (s *section) report(message string) {
	var at dag.Position
	if s.node != nil {
		at = s.node.At
	}
	s.reader.report(at, "%s %s", s.name, message)
}

func (s *section) scalar(key string) scalar {
	node := s.get(key)
	name := strings.TrimPrefix(s.name+"."+key, ".")
	variable := "PINTAIL_" + strings.ToUpper(strings.ReplaceAll(name, ".", "_"))
	if text, _ := s.reader.lookup(variable); text != "" {
		return scalar{name: variable, text: text}
	}
	return s.reader.scalar(name, node)
}

// words reads a list, or text with commas or spaces between its words.
func (s *section) words(key string) (words []string) {
	if node := s.node.Get(key); node != nil && node.Kind == yamldoc.List {
		for _, item := range s.get(key).Items {
			words = append(words, s.reader.scalar("each of "+key, item).text)
		}
		return words
	}
	return strings.Fields(strings.ReplaceAll(s.scalar(key).text, ",", " "))
}

func (r *configReader) scalar(name string, node *yamldoc.Node) scalar {
	if node == nil || node.Kind == yamldoc.Null {
		return scalar{name: name}
	}
	if node.Kind == yamldoc.Map || node.Kind == yamldoc.List {
		r.report(node.At, "%s must be a single value, not %s", name, node.Kind)
	}
	e := expander{environment: r.environment}
	text := e.text(node)
	if e.problem != nil {
		r.problems = append(r.problems, e.problem)
	}
	return scalar{name, text, node.At}
}

func (r *configReader) number(value scalar, least, fallback int) int {
	number, err := strconv.Atoi(cmp.Or(value.text, strconv.Itoa(fallback)))
	if err != nil || number < least {
		r.report(value.at, "%s must be a whole number, %d or more", value.name, least)
	}
	return number
}

func (r *configReader) duration(value scalar, fallback string) time.Duration {
	duration, err := model.ParseDuration(cmp.Or(value.text, fallback))
	if err != nil || duration < 0 {
		r.report(value.at, "%s must be a duration, such as %s", value.name, fallback)
	}
	return duration
}
