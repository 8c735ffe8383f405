package render

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// OriginOfError is Origin for a database's error that knows its place in a statement.
func OriginOfError(source model.Source, task *model.Task, err error) (dag.Position, bool) {
	var placed interface{ Fault() (string, int) }
	if !errors.As(err, &placed) {
		return dag.Position{}, false
	}
	statement, offset := placed.Fault()
	return Origin(source, task, statement, offset)
}

// Origin finds the place in a task's templates that gave the word at an offset
// of rendered text, or else the {{ … }} that printed it. The text may have been
// cut, wrapped and repeated since, so it goes by what stands around the word.
func Origin(source model.Source, task *model.Task, text string, offset int) (dag.Position, bool) {
	if offset < 0 || offset >= len(text) {
		return dag.Position{}, false
	}
	var best []match
	for template, at := range candidates(templatesOf(source, task), wordAt(text, offset)) {
		switch m := matchAt(template, at, text, offset); {
		case len(best) == 0 || m.score() > best[0].score():
			best = []match{m}
		case m.score() == best[0].score():
			best = append(best, m)
		}
	}
	if len(best) == 0 && text[offset] == '"' { // A table's name gains quotes.
		return Origin(source, task, text, offset+1)
	} else if len(best) == 0 {
		return dag.Position{}, false
	}
	// Of places that look alike, the nth in the text comes from the nth in the source.
	chosen := best[0]
	if context := text[offset-chosen.before : offset+chosen.after]; context != "" {
		chosen = best[strings.Count(text[:offset-chosen.before], context)%len(best)]
	}
	return positionIn(source, chosen.template, chosen.at), true
}

// templatesOf lists a task's templates. A task that a .sql file defines, as a dbt model is, has that file too.
func templatesOf(source model.Source, task *model.Task) (templates []model.Template) {
	for _, arg := range task.Args {
		templates = append(templates, model.Leaves[model.Template](arg.Value)...)
	}
	if file := task.At.File; strings.HasSuffix(file, ".sql") {
		templates = append(templates, model.Template{Source: source.Files[file], At: dag.Position{File: file, Line: 1, Column: 1}, Verbatim: true})
	}
	return templates
}

// candidates yields each place that has a word, in templates and their macros, and each {{ of the templates.
func candidates(templates []model.Template, word string) iter.Seq2[model.Template, int] {
	return func(yield func(model.Template, int) bool) {
		offer := func(t model.Template, text string) bool {
			return !slices.ContainsFunc(occurrences(t.Source, text), func(at int) bool { return !yield(t, at) })
		}
		for _, t := range templates {
			if !offer(t, word) || !offer(t, "{{") ||
				t.Macros != nil && slices.ContainsFunc(t.Macros.Files, func(file model.Template) bool { return !offer(file, word) }) {
				return
			}
		}
	}
}

// A match is a place in a template, with how many bytes around it are those of the text.
type match struct {
	template          model.Template
	at, before, after int
	// distance is set for a {{ … }} further back, whose value may hold the word.
	distance int
}

func (m match) score() int { return m.before + m.after - m.distance }

func matchAt(template model.Template, at int, text string, offset int) match {
	m, written := match{template: template, at: at}, template.Source
	for m.before < min(at, offset) && written[at-m.before-1] == text[offset-m.before-1] {
		m.before++
	}
	for at+m.after < len(written) && offset+m.after < len(text) && written[at+m.after] == text[offset+m.after] {
		m.after++
	}
	if m.after > 0 {
		return m
	}
	lead := written[:at]
	if end := max(strings.LastIndex(lead, "}}"), strings.LastIndex(lead, "%}"), strings.LastIndex(lead, "#}")); end >= 0 {
		lead = lead[end+2:]
	}
	lead = strings.TrimSpace(lead)
	if found := strings.LastIndex(text[:offset], lead); found < 0 || lead == "" {
		m.before, m.distance = 0, len(text)
	} else if between := strings.TrimSpace(text[found+len(lead) : offset]); between != "" {
		m.before, m.distance = 0, len(between)
	}
	return m
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// wordAt gives the word at an offset, with any quote before it, or else the character there.
func wordAt(text string, offset int) string {
	first, size := utf8.DecodeRuneInString(text[offset:])
	if !isWordRune(first) && first != '"' && first != '\'' {
		return text[offset : offset+size]
	}
	return text[offset : len(text)-len(strings.TrimLeftFunc(text[offset+size:], isWordRune))]
}

// occurrences lists where text has a word, other than within a longer one.
func occurrences(text, word string) (offsets []int) {
	first, _ := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		at, from = from+at, from+at+len(word)
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[from:])
		if (!isWordRune(first) || !isWordRune(before)) && (!isWordRune(last) || !isWordRune(after)) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}

// positionIn turns an offset of a template into a place in its file.
func positionIn(source model.Source, t model.Template, offset int) dag.Position {
	locator := jinja.Locator{Source: t.Source}
	file, start := textFrom(source, t.At)
	if t.Verbatim || start < 0 {
		return t.PositionOf(locator.Locate(offset))
	}
	// YAML folds lines and takes out escapes, but keeps the other characters in order.
	at, next := start, start
	for i, r := range t.Source {
		if i > offset {
			break
		} else if unicode.IsSpace(r) {
			continue
		}
		skipped := strings.IndexRune(file[next:], r)
		if skipped < 0 {
			return t.At
		}
		at, next = next+skipped, next+skipped+utf8.RuneLen(r)
	}
	return positionAt(t.At.File, file, at)
}

// textFrom gives a position's file, and its offset there or -1.
func textFrom(source model.Source, at dag.Position) (file string, offset int) {
	file = source.Files[at.File]
	if at.Line < 1 || source.Origins != nil {
		return file, -1
	}
	for range at.Line - 1 {
		length := strings.IndexByte(file[offset:], '\n')
		if length < 0 {
			return file, -1
		}
		offset += length + 1
	}
	for range at.Column - 1 {
		_, size := utf8.DecodeRuneInString(file[offset:])
		offset += size
	}
	return file, offset
}

func positionAt(name, file string, offset int) dag.Position {
	locator := jinja.Locator{Source: file}
	line, column := locator.Locate(offset)
	return dag.Position{File: name, Line: line, Column: column}
}

// OriginOfName finds a name among a task's keys, other than its main one. It falls back on the task.
func OriginOfName(source model.Source, task *model.Task, name string) dag.Position {
	for _, arg := range task.Args[min(1, len(task.Args)):] {
		file, start := textFrom(source, arg.At)
		if start < 0 || !mentions(arg.Value, name) {
			continue
		}
		if found := occurrences(file[start:], name); len(found) > 0 {
			return positionAt(arg.At.File, file, start+found[0])
		}
	}
	return task.At
}

// mentions reports whether a value has a name, as text or as a key.
func mentions(value any, name string) bool {
	switch value := value.(type) {
	case model.Template:
		return value.Source == name
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return mentions(item, name) })
	case *dag.Object:
		for key, item := range value.All() {
			if key == name || mentions(item, name) {
				return true
			}
		}
	}
	return value == name
}
