package view

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

const frameInterval = 80 * time.Millisecond

// liveProgress redraws a run's tasks in place. Changes only update its notes,
// so a busy run costs no more to draw than a quiet one.
type liveProgress struct {
	screen  *Screen
	run     *model.Run
	tail    LogTail
	began   time.Time
	stop    chan struct{}
	stopped chan struct{}
	// frames and drawn, the lines now on screen, belong to the drawing goroutine.
	frames, drawn int

	mu        sync.Mutex
	runID     string
	instances []*model.Instance
	byName    map[string]*model.Instance
	notices   map[string]string
	// lasting are the run's own notices, which stay on screen.
	lasting []string
}

func startLive(s *Screen, run *model.Run, tail LogTail) *liveProgress {
	p := &liveProgress{
		screen: s, run: run, runID: run.ID, tail: tail, began: time.Now(),
		stop: make(chan struct{}), stopped: make(chan struct{}),
		byName: map[string]*model.Instance{}, notices: map[string]string{},
	}
	go func() {
		defer close(p.stopped)
		ticker := time.NewTicker(frameInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				p.draw(p.frame())
			case <-p.stop:
				p.draw(nil)
				return
			}
		}
	}()
	return p
}

func (p *liveProgress) Changed(instances []model.Instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.runID = p.run.ID // A new run's id is final only once it is recorded.
	for _, instance := range instances {
		name := instance.Name()
		if known := p.byName[name]; known != nil {
			*known = instance
		} else {
			p.byName[name] = &instance
			p.instances = append(p.instances, &instance)
		}
		delete(p.notices, name)
	}
}

func (p *liveProgress) Notice(name, message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if name == "" {
		p.lasting = append(p.lasting, printable(message))
	} else {
		p.notices[name] = printable(message)
	}
}

func (p *liveProgress) Close() {
	close(p.stop)
	<-p.stopped
}

// draw puts lines in place of those drawn last.
func (p *liveProgress) draw(lines []string) {
	s := p.screen
	width, _ := s.size()
	if p.drawn > 0 {
		_, _ = fmt.Fprint(s, "\r", ansi.CursorUp(p.drawn))
	}
	p.mu.Lock()
	for _, notice := range p.lasting {
		s.Line("%s%s", s.paint(wary, notice), ansi.EraseLineRight)
	}
	p.lasting = nil
	p.mu.Unlock()
	for _, line := range lines {
		s.Line("%s%s", clip(line, width-1), ansi.EraseLineRight)
	}
	_, _ = fmt.Fprint(s, ansi.EraseScreenBelow)
	p.drawn = len(lines)
	_ = s.Flush() // Progress that nobody sees is no reason to stop.
}

func (p *liveProgress) frame() []string {
	p.frames++
	_, height := p.screen.size()
	p.mu.Lock()
	title := p.screen.paint(strong, p.run.DagID) + "  " + p.screen.paint(faint, p.runID)
	shown, counts := mostTelling(p.instances, height-3), tally(p.instances)
	notices := make([]string, len(shown))
	for i, instance := range shown {
		snapshot := *instance
		shown[i], notices[i] = &snapshot, p.notices[instance.Name()]
	}
	p.mu.Unlock()

	lines, nameWidth := []string{title}, widestName(shown)
	for i, instance := range shown {
		lines = append(lines, p.row(instance, nameWidth, notices[i]))
	}
	return append(lines, p.screen.paint(faint, counts+" · "+Duration(time.Since(p.began))))
}

func (p *liveProgress) row(instance *model.Instance, nameWidth int, notice string) string {
	s := p.screen
	mark, detail := s.mark(instance.State), gist(instance)
	switch instance.State {
	case dag.Running:
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		mark = s.paint(busy, string(spinner[p.frames%len(spinner)])) + " "
		detail = logLine(strings.Join(p.tail(instance, 1), ""))
	case dag.UpForRetry:
		detail = fmt.Sprintf("will retry; try %d: %s", instance.TryNumber, detail)
	case dag.Skipped, dag.UpstreamFailed:
		detail = string(instance.State)
	}
	if notice != "" && (instance.State != dag.Running || detail == notice) {
		return s.taskRow(mark, instance, nameWidth, s.paint(wary, notice))
	}
	return s.taskRow(mark, instance, nameWidth, s.paint(faint, detail))
}

// mostTelling picks, in their order, the instances that best fill room lines:
// running ones, then failed ones, then the rest.
func mostTelling(instances []*model.Instance, room int) []*model.Instance {
	if len(instances) <= room {
		return slices.Clone(instances)
	}
	var picked []int
	for _, state := range []dag.State{dag.Running, dag.Failed, dag.UpForRetry, dag.None} {
		for i := 0; i < len(instances) && len(picked) < room; i++ {
			if instances[i].State == state {
				picked = append(picked, i)
			}
		}
	}
	slices.Sort(picked)
	shown := make([]*model.Instance, len(picked))
	for i, index := range picked {
		shown[i] = instances[index]
	}
	return shown
}
