package model_test

import (
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30s": 30 * time.Second, "90": 90 * time.Second, "0.5": 500 * time.Millisecond, "1d": 24 * time.Hour, "1d12h": 36 * time.Hour, "1.5d": 36 * time.Hour,
	} {
		if got, err := model.ParseDuration(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "-1", "1d-1h", "1w", "NaN", "200000d", "1d1d"} {
		if got, err := model.ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestDailyStepsGiveEachDateOnce(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	d := &model.DAG{Schedule: model.Schedule{Every: 24 * time.Hour, Location: paris}}
	start := time.Date(2026, 7, 1, 0, 0, 0, 0, paris)
	for day := range 365 {
		run := model.NewRun("d", model.ScheduledRun, start.Add(time.Duration(day)*24*time.Hour))
		if got, want := d.DayOf(run), dag.Date(start.AddDate(0, 0, day).Format(time.DateOnly)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	d.UTCDates = true
	if got := d.DayOf(model.NewRun("d", model.ScheduledRun, start)); got != "2026-06-30" {
		t.Errorf("in UTC, got %s", got)
	}
	if got := d.DayOf(&model.Run{}); got != "" {
		t.Errorf("with no logical date, got %s", got)
	}
}

func TestParseTime(t *testing.T) {
	santiago, err := time.LoadLocation("America/Santiago")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"2026-01-02": "2026-01-02T03:00:00Z", "2026-09-06": "2026-09-06T04:00:00Z", "2026-01-02 08:30": "2026-01-02T11:30:00Z",
		"2026-01-02T08:00:00.5Z": "2026-01-02T08:00:00.5Z", "2026-01-02 08:00:00 +0100": "2026-01-02T07:00:00Z",
	} {
		if got, err := model.ParseTime(text, santiago); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	if got, err := model.ParseTime("2026-02-30", time.UTC); err == nil {
		t.Errorf("got %v", got)
	}
}
