package cloudquery

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

const (
	// namedFailures is how many failed tables the sync's error describes.
	namedFailures    = 10
	progressInterval = 100 * time.Millisecond
)

// A tracker records what every source has said of its tables.
type tracker struct {
	// mu lets reports be taken while the one goroutine that syncs is writing.
	mu     sync.Mutex
	tables []*table
}

// A tableSet is one source's part of a tracker.
type tableSet struct {
	tracker *tracker
	source  string
	byName  map[string]*table
	order   []*table
}

type table struct {
	TableReport
	firstError, parent string
	// declared says that the source has given the table's schema.
	declared, incremental bool
}

func (l *tracker) open(source string) *tableSet {
	return &tableSet{tracker: l, source: source, byName: map[string]*table{}}
}

func (l *tracker) reports() []TableReport {
	l.mu.Lock()
	defer l.mu.Unlock()
	reports := make([]TableReport, len(l.tables))
	for i, t := range l.tables {
		reports[i] = t.TableReport
	}
	return reports
}

// watch gives progress the reports at intervals, and once more when stop is called.
func (l *tracker) watch(progress func([]TableReport)) (stop func()) {
	if progress == nil {
		return func() {}
	}
	stopping := make(chan struct{})
	go func() {
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-ticks:
				progress(l.reports())
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		stopping <- struct{}{}
		progress(l.reports())
	}
}

// failure describes the table errors, if there were any.
func (l *tracker) failure() error {
	var failures []error
	for _, t := range l.tables {
		if t.Errors == 0 {
			continue
		}
		text := t.firstError
		if t.Table != "" {
			text = fmt.Sprintf("table %s: %s", t.Table, text)
		}
		if t.Errors > 1 {
			text += fmt.Sprintf(" (the first of %d errors)", t.Errors)
		}
		failures = append(failures, pluginError("source", t.Source, errors.New(text)))
	}
	if len(failures) > namedFailures {
		failures = append(failures[:namedFailures], fmt.Errorf("%d tables failed in all", len(failures)))
	}
	return errors.Join(failures...)
}

func (s *tableSet) observe(message plugin.Message) {
	s.tracker.mu.Lock()
	defer s.tracker.mu.Unlock()
	switch m := message.(type) {
	case plugin.MigrateTable:
		t := s.table(plugin.TableName(m.Schema))
		incremental, _ := m.Schema.Metadata().GetValue(plugin.IncrementalKey)
		t.declared, t.incremental = true, incremental == "true"
		t.parent, _ = m.Schema.Metadata().GetValue(plugin.ParentKey)
	case plugin.Insert:
		s.table(plugin.TableName(m.Record.Schema())).Rows += m.Record.NumRows()
	case plugin.TableError:
		t := s.table(m.Table)
		if t.Errors++; t.Errors == 1 {
			t.firstError = m.Message
		}
	}
}

func (s *tableSet) table(name string) *table {
	t := s.byName[name]
	if t == nil {
		t = &table{TableReport: TableReport{Source: s.source, Table: name}}
		s.byName[name], s.order, s.tracker.tables = t, append(s.order, t), append(s.tracker.tables, t)
	}
	return t
}

func (s *tableSet) markDone() {
	s.tracker.mu.Lock()
	defer s.tracker.mu.Unlock()
	for _, t := range s.order {
		t.Done = true
	}
}

func (s *tableSet) hasMatch(pattern string) bool {
	// Only * is special to CloudQuery.
	glob := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*") + "$")
	return slices.ContainsFunc(s.order, func(t *table) bool { return glob.MatchString(t.Table) })
}

func (s *tableSet) errorCount() (count int64) {
	for _, t := range s.order {
		count += t.Errors
	}
	return count
}

// complete returns the tables of which the source, by its own account, has given
// every row.
func (s *tableSet) complete(hasCursors bool) (tables []*table) {
	for _, t := range s.order {
		if !t.declared && t.Errors > 0 {
			return nil // This error could have cut any table short.
		}
		if t.declared && !s.isPartial(t, hasCursors) {
			tables = append(tables, t)
		}
	}
	return tables
}

// isPartial reports whether a table, or one above it, failed or went on from a cursor.
func (s *tableSet) isPartial(t *table, hasCursors bool) bool {
	for range s.order { // Bounded, in case parents form a circle.
		if t.Errors > 0 || t.incremental && hasCursors {
			return true
		}
		if t = s.byName[t.parent]; t == nil {
			break
		}
	}
	return false
}
