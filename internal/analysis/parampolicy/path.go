package parampolicy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/template/jinja"
)

// trusted stands for a value that is not the user's, and not known before the run.
const trusted = "trusted"

// start gives the text that is sure to come before any input, and the inputs
// that follow it. A checked path at the very start is as good as the author's.
func (t *task) start(segments []jinja.Segment) (before string, inputs []input) {
	forked := false
	for _, segment := range flatten(segments) {
		found := t.inputsOf(segment)
		if before == "" && !forked && len(inputs) == 0 {
			found = slices.DeleteFunc(found, func(in input) bool { return in.checked })
		}
		inputs, forked = union(inputs, found...), forked || segment.Fork
		if len(inputs) == 0 && !forked {
			before += t.textOf(segment)
		}
	}
	return before, inputs
}

func flatten(segments []jinja.Segment) (flat []jinja.Segment) {
	for _, segment := range segments {
		if segment.Parts != nil {
			flat = append(flat, flatten(segment.Parts)...)
		} else {
			flat = append(flat, segment)
		}
	}
	return flat
}

// textOf gives what a segment with no input writes.
func (t *task) textOf(segment jinja.Segment) string {
	if !segment.IsValue {
		return segment.Text
	}
	if segment.Exact && len(segment.Reads[0].Steps) == 1 {
		read := segment.Reads[0]
		value, _ := t.values.Get(read.Steps[0])
		if text, isText := value.(string); isText && read.Name == "params" {
			return text
		} else if read.Name == "path" {
			return read.Steps[0]
		}
	}
	return trusted
}

// hazardInPath finds an input that is not held within a folder. Only a key that
// takes a path is guarded against ".." when it runs; SQL and scripts are not.
func (t *task) hazardInPath(segments []jinja.Segment, guarded bool) *hazard {
	before, inputs := t.start(segments)
	place := dag.Path{URL: before}.Location()
	_, afterScheme, _ := strings.Cut(before, "://")
	switch {
	case !place.IsLocal() && !strings.Contains(afterScheme, "/"):
		return firstHazard(inputs, aPlace, anyInput)
	case place.IsLocal() && !t.isConfined(place.Key):
		return firstHazard(inputs, aPlace, isText)
	}
	return firstHazard(inputs, `any file, by its dots,`, func(in input) bool { return !guarded && !in.staysPut })
}

// isConfined reports whether no local path that starts so can be a protected one.
func (g Guard) isConfined(start string) bool {
	scheme := strings.TrimSuffix(strings.TrimSuffix(start, ":/"), ":")
	if (dag.Path{URL: scheme + "://"}).Location().Scheme != "" || start == "" || start[0] == '~' && strings.Count(start, "/") < 2 {
		return false
	}
	folder, name := filepath.Split(start)
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(g.Dir, folder)
	}
	start = strings.TrimSuffix(filepath.Clean(folder), "/") + "/" + name
	return !strings.ContainsAny(name, "*?[") && !slices.ContainsFunc(g.Protected, func(protected string) bool {
		// Some file systems ignore case.
		protected, start := strings.ToLower(protected), strings.ToLower(start)
		return strings.HasPrefix(protected, start) || strings.HasPrefix(start, protected+"/")
	})
}

// hazardInURL finds an input that comes before the end of the host.
func (t *task) hazardInURL(segments []jinja.Segment) *hazard {
	before, inputs := t.start(segments)
	if _, rest, found := strings.Cut(before, "//"); found {
		before = rest
	} else if strings.HasSuffix(before, ":/") {
		before = ""
	}
	if strings.ContainsAny(before, "/?") {
		return nil
	}
	return firstHazard(inputs, "any host", anyInput)
}
