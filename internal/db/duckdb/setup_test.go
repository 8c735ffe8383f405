package duckdb

import "testing"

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
