package parampolicy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pintail-data/pintail/internal/template/jinja"
)

// systemVariables change what programs run or load.
const systemVariables = `^(\w*PATH|\w*ENV|HOME|IFS|SHELL\w*|PS4|TMPDIR|(BASH|LD_|DYLD_|PYTHON|NODE_|PERL|RUBY|GIT_)\w*)$`

// isScriptVariable reports whether a variable in env is for the script itself.
// Any other is a setting of some program.
func (t *task) isScriptVariable(name string) bool {
	return name != "" && !matches(systemVariables, name) && slices.ContainsFunc(t.slotsOf("bash"), func(s slot) bool {
		return matches(`\b`+regexp.QuoteMeta(name)+`\b`, s.Source)
	})
}

// A script is a template's text, in which a variable stands for each value.
type script struct {
	*task
	text      string
	variables map[string][]jinja.Segment
	// depths says, for each byte of text, how many of the template's ifs and loops
	// are around it. branchEnds has the depth of the outermost that ends at an offset.
	depths     []int
	branchEnds map[int]int
}

func (t *task) scriptOf(segments []jinja.Segment) *script {
	s := &script{task: t, branchEnds: map[int]int{}, variables: map[string][]jinja.Segment{
		"AIRFLOW_CTX_DAG_RUN_ID": {{IsValue: true, Reads: []jinja.Read{{Name: "run_id"}}}},
	}}
	for _, variable := range t.slotsOf("env") {
		s.variables[variable.Inner] = variable.Segments
	}
	var text strings.Builder
	depth := 0
	for i, segment := range segments {
		written := segment.Text
		switch {
		case segment.Fork:
			depth++
		case segment.Join:
			s.branchEnds[text.Len()] = min(depth, cmp.Or(s.branchEnds[text.Len()], depth))
			depth--
		case segment.IsValue:
			name := fmt.Sprint("PINTAIL_SEGMENT_", i)
			s.variables[name], written = segments[i:i+1], "${"+name+"}"
		}
		text.WriteString(written)
		s.depths = append(s.depths, slices.Repeat([]int{depth}, len(written))...)
	}
	s.text = text.String()
	return s
}

// hazardInScript finds text that is neither a harmless word nor only printed.
// Nothing can tell what a program does with its arguments, so no command is trusted.
func (t *task) hazardInScript(segments []jinja.Segment) *hazard {
	s := t.scriptOf(segments)
	file, err := syntax.NewParser().Parse(strings.NewReader(s.text), "")
	if err != nil {
		file = &syntax.File{} // Then nothing is known to be printed.
	}
	printed := s.printedIn(file)
	for _, at := range compiled(`\w+`).FindAllStringIndex(s.text, -1) {
		if !printed[at[0]] {
			inputs := t.inputsOf(s.variables[s.text[at[0]:at[1]]]...)
			if found := firstHazard(inputs, anArgument, func(in input) bool { return !in.isHarmless && !in.inRows }); found != nil {
				return found
			}
		}
	}
	return s.hazardOfHarmlessWord(file, printed)
}

// hazardOfHarmlessWord finds the places where even a harmless word chooses too
// much: as the command, as the file of a redirection, or after text of the
// author's that makes it a path to anywhere.
func (s *script) hazardOfHarmlessWord(file *syntax.File, printed map[int]bool) (found *hazard) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			if len(node.Args) > 0 {
				found = cmp.Or(found, firstHazard(s.inputsOf(s.contentOf(node.Args[0], nil)...), someCode, isText))
			}
		case *syntax.Redirect:
			if node.Hdoc == nil && node.Op != syntax.WordHdoc {
				found = cmp.Or(found, s.hazardInPath(s.contentOf(node.Word, nil), false))
			}
		case *syntax.Word:
			found = cmp.Or(found, s.hazardInWord(s.contentOf(node, printed)))
		}
		return found == nil
	})
	return found
}

func (s *script) hazardInWord(content []jinja.Segment) *hazard {
	before, inputs := s.start(content)
	whole := ""
	for _, segment := range flatten(content) {
		whole += s.textOf(segment)
	}
	before = strings.TrimPrefix(before, "./")
	startsPath := before != "" && !strings.ContainsAny(before, " \t\n")
	if s.namesProtected(whole) || startsPath && !s.isConfined(before) {
		return firstHazard(inputs, aPlace, isText)
	}
	return nil
}

// contentOf gives the segments of a word, less the variables at the offsets to skip.
func (s *script) contentOf(word *syntax.Word, skip map[int]bool) (content []jinja.Segment) {
	add := func(text string, offset int) {
		from := 0
		for _, at := range compiled(`\$\{?(\w+)\}?`).FindAllStringSubmatchIndex(text, -1) {
			value, known := s.variables[text[at[2]:at[3]]]
			if !known || skip[offset+at[2]] {
				value = []jinja.Segment{{IsValue: true}}
			}
			content = append(append(content, jinja.Segment{Text: text[from:at[0]]}), value...)
			from = at[1]
		}
		content = append(content, jinja.Segment{Text: text[from:]})
	}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.SglQuoted:
			add(node.Value, int(node.Left.Offset())+1)
		case *syntax.Lit, *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst:
			from, to := s.span(node)
			add(s.text[from:to], from)
			return false
		}
		return true
	})
	return content
}

func (s *script) span(node syntax.Node) (from, to int) {
	to = min(int(node.End().Offset()), len(s.text))
	return min(int(node.Pos().Offset()), to), to
}
