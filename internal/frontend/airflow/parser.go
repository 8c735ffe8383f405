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
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
	"github.com/pintail-data/pintail/internal/project/load"
)

const (
	// longestParse stops what Airflow's own dagbag_import_timeout does not.
	longestParse = 10 * time.Minute
	// A file that takes longer than slowParse lets another start, up to maxParses in all.
	slowParse = 2 * time.Second
	maxParses = 16
)

// A Parser is the front end for Airflow's Python DAG files.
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
		busy: make(chan struct{}, runtime.GOMAXPROCS(0)), alive: make(chan struct{}, maxParses),
	}
}

// A result is what came of importing a file, and all that it depended on.
type result struct {
	Text    string            `json:"text"`
	DAGs    []json.RawMessage `json:"dags"`
	Failure *Refusal          `json:"failure"`
	Inputs  []input           `json:"inputs"`
	// Modules are the texts of the project's modules that it imported, by name.
	Modules map[string]string `json:"modules"`
}

// parse imports a file, and records what it depended on.
func (p *Parser) parse(ctx context.Context, name, text string) result {
	interpreter := p.measure(ctx, input{Kind: interpreterInput})
	r, err := p.importFile(ctx, name, text)
	if err != nil {
		r.Failure = &Refusal{Message: err.Error()}
	}
	r.Text, r.Modules = text, p.modulesAmong(r.Inputs)
	for i, in := range r.Inputs {
		if now := p.measure(ctx, in); !in.changedSinceRead() { // With no digest, it is parsed again.
			r.Inputs[i] = now
		}
	}
	r.Inputs = append(r.Inputs, interpreter)
	return r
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

func (p *Parser) importFile(ctx context.Context, name, text string) (r result, err error) {
	leave, err := p.enter(ctx)
	if err != nil {
		return r, err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, longestParse)
	defer cancel()
	path := filepath.Join(p.project.Dir, name)
	request := fields{"home": p.project.Home, "path": path, "text": text, "version": p.runtime.Settings().AirflowVersion}
	var log tail
	reply, err := p.runtime.call(ctx, "parse", request, &log)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return r, fmt.Errorf("importing the file takes over %s", longestParse)
	case len(reply) == 0:
		return p.explainExit(path, log.String(), cmp.Or(err, errors.New("exit status 0"))), nil
	}
	return r, json.Unmarshal(reply, &r)
}

// enter waits for a turn to parse.
func (p *Parser) enter(ctx context.Context) (leave func(), err error) {
	select {
	case p.alive <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p.busy <- struct{}{} // Each holder gives it up within slowParse.
	release := sync.OnceFunc(func() { <-p.busy })
	timer := time.AfterFunc(slowParse, release)
	return func() {
		timer.Stop()
		release()
		<-p.alive
	}, nil
}

// explainExit explains why a child ended, from the stack that Python printed.
func (p *Parser) explainExit(path, log string, cause error) (r result) {
	r.Failure = &Refusal{Message: cause.Error()}
	for _, frame := range regexp.MustCompile(`File "(.+)", line (\d+) in `).FindAllStringSubmatch(log, -1) {
		if frame[1] == path && r.Failure.Line == 0 {
			r.Failure.Line, _ = strconv.Atoi(frame[2])
			r.Failure.Message = "Python ended while it imported the file: " + cause.Error()
		} else if frame[1] != path && strings.HasPrefix(frame[1], p.project.Dir+string(filepath.Separator)) {
			r.Inputs = append(r.Inputs, input{Kind: fileInput, Name: frame[1]})
		}
	}
	if limit := regexp.MustCompile(`Timeout \(([\d:.]+)\)!`).FindStringSubmatch(log); limit != nil {
		r.Failure.Message = "importing the file takes over " + limit[1] +
			"; move slow work into a task, or raise AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"
	} else if crash := regexp.MustCompile(`Fatal Python error: (.+)`).FindStringSubmatch(log); crash != nil {
		r.Failure.Message = "Python crashed while it imported the file: " + crash[1]
	}
	return r
}

func (p *Parser) parsed(name string, r result) *frontend.Parsed {
	parsed := &frontend.Parsed{Text: r.Text, Unchanged: func(ctx context.Context) bool { return p.unchanged(ctx, r.Inputs) }}
	if r.Failure != nil {
		problem := &model.Problem{At: dag.Position{File: name, Line: r.Failure.Line}, Message: r.Failure.Message}
		model.Source{Files: map[string]string{name: r.Text}}.Quote(problem)
		parsed.Outcomes, parsed.Failed, r.DAGs = []frontend.Outcome{{Problems: model.Problems{problem}}}, true, nil
	}
	for _, definition := range r.DAGs {
		var compact bytes.Buffer
		_ = json.Compact(&compact, definition) // It was decoded as JSON.
		files := map[string]string{model.DefinitionFile: compact.String()}
		maps.Copy(files, r.Modules)
		files[name] = r.Text
		parsed.Outcomes = append(parsed.Outcomes, build(model.Source{File: name, Files: files}))
	}
	for _, in := range r.Inputs {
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
	const limit = 64 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, more...); len(t.text) > 2*limit {
		t.text = bytes.Clone(t.text[len(t.text)-limit:])
	}
	return len(more), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
