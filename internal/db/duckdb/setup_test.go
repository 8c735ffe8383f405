package duckdb

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/database"
)

// A database in memory stands in for MotherDuck, with and without saas_mode's lock.
func TestMotherDuckSetsItsTimeZoneForEachSession(t *testing.T) {
	for _, locked := range []string{"false", "true"} {
		opened, err := start("", map[string]string{"lock_configuration": locked})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(opened.close)
		c := &config{target: target{path: "md:shop"}}
		if locked == "false" {
			c.settings.Set("timezone", "Asia/Tokyo")
		}
		if err := opened.configure(t.Context(), c); err != nil {
			t.Fatalf("with lock_configuration %s: %v", locked, err)
		}
		session, err := opened.connect(t.Context(), nil)
		if err != nil {
			t.Fatalf("with lock_configuration %s: %v", locked, err)
		}
		t.Cleanup(session.close)
		if zone, err := session.value(t.Context(), "SELECT current_setting('TimeZone')"); err != nil || locked == "false" && zone != "Asia/Tokyo" {
			t.Errorf("the time zone is %v, %v", zone, err)
		}
	}
}

func TestMotherDuckSessionsShareAnInstance(t *testing.T) {
	d := NewDriver(Options{Home: t.TempDir()})
	defer func() { _ = d.Close() }()
	c := &config{
		target:  target{path: "md:shop?motherduck_token=t0k", location: "md:shop"},
		options: map[string]string{"enable_external_access": "false", "autoinstall_known_extensions": "false"},
	}
	other := &config{target: target{path: "md:shop?motherduck_token=other", location: "md:shop"}, options: c.options}
	if key := c.motherDuckKey(); key == other.motherDuckKey() || strings.Contains(key, "t0k") {
		t.Errorf("the key is %s", key)
	}
	wanted := &request{
		paths: []string{c.motherDuckKey()}, signature: c.signature(),
		open: func(func(string)) (*instance, error) { return start("", nil) },
	}
	first, err := d.pool.acquire(t.Context(), wanted)
	if err != nil {
		t.Fatal(err)
	}
	defer d.pool.release(first, wanted, false)
	// To open one of its own would fail, as there is no MotherDuck here.
	second, err := (&source{driver: d, config: c}).Connect(t.Context(), database.Access{})
	if err != nil {
		t.Fatal(err)
	}
	if err := second.Close(); err != nil {
		t.Error(err)
	}
}
