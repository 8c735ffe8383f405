// Package progress tells a person how far long work has got, in rows and a rate.
package progress

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Reports come after firstPause, and then ever more seldom, so that a log stays short.
const firstPause, longestPause = 2 * time.Second, 30 * time.Second

// A Meter counts rows, and reports now and then. It is safe for concurrent use,
// and a nil one does nothing.
type Meter struct {
	label  string
	notify func(message string)

	mu          sync.Mutex
	rows        int64
	began, next time.Time
}

// New returns a meter whose reports begin with label.
func New(label string, notify func(message string)) *Meter {
	if notify == nil {
		return nil
	}
	now := time.Now()
	return &Meter{label: label, notify: notify, began: now, next: now.Add(firstPause)}
}

// Add counts more rows.
func (m *Meter) Add(rows int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rows += int64(rows)
	now := time.Now()
	if now.Before(m.next) {
		return
	}
	elapsed := now.Sub(m.began)
	m.next = now.Add(min(max(elapsed/2, firstPause), longestPause))
	m.notify(fmt.Sprintf("%s: %s", m.label, Rate(m.rows, elapsed)))
}

// Rate gives such text as "1,200 rows, 400 rows/s".
func Rate(rows int64, elapsed time.Duration) string {
	return message.NewPrinter(language.English).Sprintf("%d rows, %.0f rows/s", rows, float64(rows)/max(elapsed, time.Millisecond).Seconds())
}

type meterKey struct{}

// With has the rows that are stored under ctx counted by a meter.
func With(ctx context.Context, meter *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, meter)
}

// In returns the meter of ctx, or nil.
func In(ctx context.Context) *Meter {
	meter, _ := ctx.Value(meterKey{}).(*Meter)
	return meter
}
