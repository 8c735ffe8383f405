package web

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/webclient"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project/registry"
)

// paging is the paginate key. Its zero value asks for one page.
type paging struct {
	Link     bool   `key:"link"`
	Next     string `key:"next"`
	Cursor   string `key:"cursor"`
	Page     string `key:"page"`
	Offset   string `key:"offset"`
	Param    string `key:"param"`
	Start    *int64 `key:"start"`
	In       string `key:"in" default:"query" enum:"query,json"`
	HasMore  string `key:"has_more"`
	MaxPages int    `key:"max_pages" default:"100000"`
}

func (h *HTTP) paging() (p paging, err error) {
	given := h.Paginate
	if given == nil {
		return p, nil
	}
	if name, isShort := given.(string); isShort {
		short := new(dag.Object).Set("link", true).Set("next", "next").Set("cursor", "next_cursor").Set("page", "page").Set("offset", "offset")
		value, known := short.Get(name)
		if !known {
			return p, fmt.Errorf("paginate: %q is not a way to page%s", name, suggest.Hint(name, short.Keys()))
		}
		given = new(dag.Object).Set(name, value)
	}
	if problem := registry.Assign(&p, model.Arg{Key: "paginate", Value: given}); problem != nil {
		return p, errors.New(problem.Message)
	}
	ways := slices.DeleteFunc([]bool{p.Link, p.Next != "", p.Cursor != "", p.Page != "", p.Offset != ""}, func(set bool) bool { return !set })
	_, hasObject := h.JSON.(*dag.Object)
	switch {
	case len(ways) != 1:
		err = errors.New("paginate takes exactly one of link, next, cursor, page and offset")
	case p.Param != "" && p.Cursor == "":
		err = errors.New("paginate: param goes with cursor; page and offset name their parameter themselves")
	case p.Start != nil && !p.counts():
		err = errors.New("paginate: start goes with page or offset")
	case p.In == "json" && (!hasObject || p.Link || p.Next != ""):
		err = errors.New("paginate: in: json needs a map under the json key, and one of cursor, page and offset")
	case p.MaxPages < 1:
		err = errors.New("paginate: max_pages must be at least 1")
	}
	return p, cmp.Or(err, checkIndexes(h.Records, cmp.Or(p.Next, p.Cursor)), checkIndexes(h.Records, p.HasMore))
}

// counts reports whether pages are asked for by number, until one is empty.
func (p paging) counts() bool { return p.Page != "" || p.Offset != "" }

// A page is what one response says of the next.
type page struct {
	response  *http.Response
	records   int64
	holds     holding
	complains bool
	// start is the start of the body.
	start []byte
	// fields holds the values at the paths that paging names, where they were found.
	fields map[string]any
	// others are the paths of some other values, which are not blank.
	others []string
	digest [32]byte
}

// A pager walks from page to page, and refuses to go round in a circle.
type pager struct {
	paging
	request webclient.Request
	json    any
	// position is the page number or offset of the request.
	position int64
	pages    int
	// latest and largest count the records of a page.
	latest, largest int64
	// sawList and sawLines say how earlier pages held their records.
	sawList, sawLines bool
	asked, seen       map[[32]byte]bool
}

func newPager(p paging, first webclient.Request, json any) *pager {
	walk := &pager{paging: p, request: first, json: json, asked: map[[32]byte]bool{}, seen: map[[32]byte]bool{}}
	if p.Page != "" {
		walk.position = 1
	}
	if given, err := strconv.ParseInt(walk.given(), 10, 64); err == nil {
		walk.position = given
	}
	if p.Start != nil {
		walk.position = *p.Start
	}
	if p.counts() {
		walk.ask(walk.position)
	}
	return walk
}

func (p *pager) parameter() string { return cmp.Or(p.Page, p.Offset, p.Param, "cursor") }

// given is the value that the user's own request has for the parameter.
func (p *pager) given() string {
	if p.In == "json" {
		value, _ := p.json.(*dag.Object).Get(p.parameter())
		return webclient.Text(value)
	}
	return p.request.URL.Query().Get(p.parameter())
}

// ask sets the parameter in the request.
func (p *pager) ask(value any) {
	if p.In != "json" {
		p.request.URL = webclient.WithQuery(p.request.URL, p.parameter(), webclient.Text(value))
		return
	}
	body := model.Transform(p.json, func(leaf any) any { return leaf }).(*dag.Object)
	inner, steps := body, strings.Split(p.parameter(), ".")
	for _, step := range steps[:len(steps)-1] {
		held, _ := inner.Get(step)
		child, _ := held.(*dag.Object)
		child = cmp.Or(child, new(dag.Object))
		inner.Set(step, child)
		inner = child
	}
	inner.Set(steps[len(steps)-1], value)
	p.request.Body = dag.AppendJSON(nil, body)
}

func (p *pager) identity() [32]byte {
	return sha256.Sum256([]byte(p.request.URL.String() + " " + string(p.request.Body)))
}

// advance moves the request on, and reports whether there is another page.
func (p *pager) advance(last page) (bool, error) {
	p.pages++
	p.latest, p.largest = last.records, max(p.largest, last.records)
	p.asked[p.identity()] = true
	if p.counts() && last.records > 0 && p.seen[last.digest] {
		return false, fmt.Errorf("page %d repeats an earlier page; does the API page by %q?", p.pages, p.parameter())
	}
	p.seen[last.digest] = true
	more, err := p.step(last)
	switch repeats := p.asked[p.identity()]; {
	case err != nil:
		return false, fmt.Errorf("paginate, after page %d: %w", p.pages, err)
	case p.pages > p.MaxPages && last.records > 0 && p.counts():
	case !more, repeats && last.records == 0: // Some APIs end by handing back the same cursor.
		return false, nil
	case repeats:
		return false, fmt.Errorf("page %d leads back to an earlier page, %s, so paging would never end", p.pages, p.request)
	case p.pages < p.MaxPages || p.counts(): // Only an empty page can show that the one before was the last.
		return true, nil
	}
	return false, fmt.Errorf("there are more than %d pages, so nothing was kept; raise max_pages, or ask for less", p.MaxPages)
}

func (p *pager) step(last page) (more bool, err error) {
	flag, found := last.fields[p.HasMore]
	if p.HasMore != "" && !found && (last.records > 0 || !strings.Contains("."+p.HasMore, ".-1.")) {
		return false, fmt.Errorf("the response has no %q, which has_more names", p.HasMore)
	}
	mark := last.fields[cmp.Or(p.Next, p.Cursor)]
	if p.Link {
		mark = nextLink(last.response.Header)
	}
	switch {
	case found && isBlank(flag):
		return false, nil
	case p.Page != "":
		p.position++
	case p.Offset != "":
		p.position += last.records
	case isBlank(mark) && found:
		return false, fmt.Errorf("%s says that there is more, but the response does not say where", p.HasMore)
	case isBlank(mark):
		return false, nil
	case p.Cursor != "":
		p.ask(mark)
		return true, nil
	default:
		return true, p.follow(last, mark)
	}
	p.ask(p.position)
	return last.records > 0, nil
}

func (p *pager) follow(last page, mark any) error {
	text, isText := mark.(string)
	if !isText || p.Next != "" && !strings.ContainsAny(text, "/?") {
		return fmt.Errorf("%s is not a URL; if it is a cursor or a page number, write {cursor: %[1]s, param: NAME}", p.Next)
	}
	link, err := webclient.ParseLink(last.response.Request.URL, text)
	if err == nil {
		p.request, err = p.request.Follow(link)
	}
	return err
}

// likeliest returns the path that was meant by one that a page lacks: the same
// name in another place or style, with "next" before it, or a slip away.
// A last page often lacks the path, so a looser likeness shows nothing.
func likeliest(path string, others []string) string {
	name := func(path string) string {
		return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(path[strings.LastIndexByte(path, '.')+1:]))
	}
	for _, other := range others {
		if name(other) == "next"+name(path) || isSlip(name(other), name(path)) {
			return other
		}
	}
	return ""
}

// isSlip reports whether two names differ by at most a missing letter, or a swap of two.
func isSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a)+len(b) <= 1 || len(a) == 2 && b == a[1:]+a[:1]
}

func isBlank(value any) bool { return value == nil || value == "" || value == false }

var (
	linkPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<([^>]*)>((?:[^,"<]|"(?:[^"\\]|\\.)*")*)`) })
	linkParam   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w*-]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s;]+)`) })
)

// nextLink returns the target of the Link header's rel="next", if there is one.
func nextLink(header http.Header) string {
	for _, link := range linkPattern().FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, param := range linkParam().FindAllStringSubmatch(strings.ToLower(link[2]), -1) {
			if param[1] == "rel" && slices.Contains(strings.Fields(strings.Trim(param[2], `"'`)), "next") {
				return link[1]
			}
		}
	}
	return ""
}
