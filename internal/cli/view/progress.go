package view

import (
	"strconv"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

// Progress shows a run as it goes. Its methods are safe for concurrent use.
type Progress interface {
	Changed(instances []model.Instance)
	Notice(name, message string)
	Close()
}

// A LogTail gives up to some last lines of an instance's latest log.
type LogTail func(instance *model.Instance, lines int) []string

// Progress starts to show a run.
func (s *Screen) Progress(run *model.Run, tail LogTail) Progress {
	if s.terminal {
		return startLive(s, run, tail)
	}
	return &plainProgress{screen: s, run: run, waiting: map[string]bool{}}
}

// plainProgress prints a line for each change.
type plainProgress struct {
	mu      sync.Mutex
	screen  *Screen
	run     *model.Run
	started bool
	// waiting has the tasks that have been rescheduled, by name.
	waiting map[string]bool
}

func (p *plainProgress) Changed(instances []model.Instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.started {
		// The first report is of the run as it stands, not of anything new.
		p.started, instances = true, nil
		p.screen.Line("%s: run %s", p.run.DagID, p.run.ID)
	}
	for i := range instances {
		if instance := &instances[i]; instance.State != dag.None && !p.isAnotherLook(instance) {
			p.screen.Line("%s", plainLine(instance))
		}
	}
	_ = p.screen.Flush() // Progress that nobody reads is no reason to stop.
}

// isAnotherLook reports whether a waiting task has only looked again.
func (p *plainProgress) isAnotherLook(instance *model.Instance) bool {
	name := instance.Name()
	wasWaiting := p.waiting[name]
	if instance.State == dag.UpForReschedule {
		p.waiting[name] = true
	} else if instance.State != dag.Running {
		delete(p.waiting, name)
	}
	return wasWaiting && p.waiting[name]
}

func plainLine(instance *model.Instance) string {
	words := []string{instance.Name() + ": " + string(instance.State)}
	if instance.State != dag.Running && instance.State != dag.UpForReschedule && !instance.Started.IsZero() {
		words[0] += " in " + Duration(instance.TotalDuration())
	}
	if instance.TryNumber > 1 && !instance.Started.IsZero() {
		words = append(words, "try "+strconv.Itoa(instance.TryNumber))
	}
	if outcome := gist(instance); outcome != "" {
		words = append(words, outcome)
	}
	return strings.Join(words, ", ")
}

func (p *plainProgress) Notice(name, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if name == "" {
		name = p.run.DagID
	}
	p.screen.Note("%s: %s", name, printable(message))
}

func (p *plainProgress) Close() {}

// NoProgress shows nothing.
func NoProgress() Progress { return silence{} }

type silence struct{}

func (silence) Changed([]model.Instance) {}
func (silence) Notice(string, string)    {}
func (silence) Close()                   {}
