package airflow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/load"
)

const (
	// longestParse stops what Airflow's own dagbag_import_timeout does not.
	longestParse = 10 * time.Minute
	// A file that takes longer than patience lets another start, up to mostParses in all.
	patience   = 2 * time.Second
	mostParses = 16
)

// A Parser reads Python DAG files for a load.Loader. It is safe for concurrent use.
type Parser struct {
	runtime     *Runtime
	project     *project.Project
	connections *connection.Resolver
	busy, alive chan struct{}
}

// NewParser starts nothing.
func NewParser(r *Runtime, p *project.Project, connections *connection.Resolver) *Parser {
	return &Parser{
		runtime: r, project: p, connections: connections,
		busy: make(chan struct{}, runtime.GOMAXPROCS(0)), alive: make(chan struct{}, mostParses),
	}
}

// An outcome is what came of importing a file, and all that it depended on.
type outcome struct {
	Text    string            `json:"text"`
	DAGs    []json.RawMessage `json:"dags"`
	Failure *Refusal          `json:"failure"`
	Inputs  []input           `json:"inputs"`
	// Modules are the texts of the project's modules that it imported, by name.
	Modules map[string]string `json:"modules"`
}

// Parse imports a file, whose name is relative to the project. With keep, the
// outcome is saved for Kept.
func (p *Parser) Parse(ctx context.Context, name, text string, keep bool) *load.Parsed {
	interpreter := p.measure(ctx, input{Kind: interpreterInput})
	o, err := p.importFile(ctx, name, text)
	if err != nil {
		o.Failure = &Refusal{Message: err.Error()}
	}
	o.Text, o.Modules = text, p.modulesAmong(o.Inputs)
	for i, in := range o.Inputs {
		if now := p.measure(ctx, in); !in.changedSinceRead() { // With no digest, it is parsed again.
			o.Inputs[i] = now
		}
	}
	o.Inputs = append(o.Inputs, interpreter)
	if keep && ctx.Err() == nil {
		p.keep(name, o)
	}
	return p.parsed(name, o)
}

// modulesAmong reads the modules that a run keeps, so that an edit does not change it midway.
func (p *Parser) modulesAmong(inputs []input) map[string]string {
	texts := map[string]string{}
	for _, in := range inputs {
		name, err := filepath.Rel(p.project.Dir, in.Name)
		if in.Kind != fileInput || !load.IsPython(name) || err != nil {
			continue
		}
		if text, err := yamldoc.ReadFile(in.Name, name); err == nil && utf8.ValidString(text) {
			texts[name] = text
		}
	}
	return texts
}

func (p *Parser) importFile(ctx context.Context, name, text string) (o outcome, err error) {
	leave, err := p.enter(ctx)
	if err != nil {
		return o, err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, longestParse)
	defer cancel()
	path := filepath.Join(p.project.Dir, name)
	request := map[string]string{"home": p.project.Home, "path": path, "text": text}
	var log tail
	reply, err := p.runtime.call(ctx, "parse", request, &log)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return o, fmt.Errorf("importing the file takes over %s", longestParse)
	case len(reply) == 0:
		return p.postMortem(path, log.String(), cmp.Or(err, errors.New("exit status 0"))), nil
	}
	return o, json.Unmarshal(reply, &o)
}

// enter waits for a turn to parse.
func (p *Parser) enter(ctx context.Context) (leave func(), err error) {
	select {
	case p.alive <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.busy <- struct{}{} // No holder keeps it for long.
	standAside := sync.OnceFunc(func() { <-p.busy })
	timer := time.AfterFunc(patience, standAside)
	return func() {
		timer.Stop()
		standAside()
		<-p.alive
	}, nil
}

// postMortem explains a child's death from the stack that Python printed as it went.
func (p *Parser) postMortem(path, log string, cause error) (o outcome) {
	o.Failure = &Refusal{Message: cause.Error()}
	for _, frame := range regexp.MustCompile(`File "(.+)", line (\d+) in `).FindAllStringSubmatch(log, -1) {
		if frame[1] == path && o.Failure.Line == 0 {
			o.Failure.Line, _ = strconv.Atoi(frame[2])
			o.Failure.Message = "Python ended while it imported the file: " + cause.Error()
		} else if frame[1] != path && strings.HasPrefix(frame[1], p.project.Dir+string(filepath.Separator)) {
			o.Inputs = append(o.Inputs, input{Kind: fileInput, Name: frame[1]})
		}
	}
	if limit := regexp.MustCompile(`Timeout \(([\d:.]+)\)!`).FindStringSubmatch(log); limit != nil {
		o.Failure.Message = "importing the file takes over " + limit[1] +
			"; move slow work into a task, or raise AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"
	} else if crash := regexp.MustCompile(`Fatal Python error: (.+)`).FindStringSubmatch(log); crash != nil {
		o.Failure.Message = "Python crashed while it imported the file: " + crash[1]
	}
	return o
}

func (p *Parser) parsed(name string, o outcome) *load.Parsed {
	parsed := &load.Parsed{Text: o.Text, Current: func(ctx context.Context) bool { return p.unchanged(ctx, o.Inputs) }}
	if o.Failure != nil {
		parsed.Failure = &model.Problem{At: dag.Position{File: name, Line: o.Failure.Line}, Message: o.Failure.Message}
	}
	for _, definition := range o.DAGs {
		var compact bytes.Buffer
		_ = json.Compact(&compact, definition) // It was decoded as JSON.
		files := map[string]string{model.DefinitionFile: compact.String()}
		maps.Copy(files, o.Modules)
		files[name] = o.Text
		parsed.Sources = append(parsed.Sources, model.Source{File: name, Files: files})
	}
	for _, in := range o.Inputs {
		if in.Kind == fileInput || in.Kind == folderInput {
			parsed.Paths = append(parsed.Paths, in.Name)
		}
	}
	return parsed
}

// A tail keeps the end of what a file prints, however much that is.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	const kept = 64 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, more...); len(t.text) > 2*kept {
		t.text = bytes.Clone(t.text[len(t.text)-kept:])
	}
	return len(more), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
