package gateway

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

// Clients choose their queries of the catalog by the version.
const (
	serverVersion = "14.0"
	versionText   = "PostgreSQL " + serverVersion + " (Pintail, on DuckDB)"
)

// fixedSettings can be shown, and set only to what they are.
var fixedSettings = map[string]string{
	"server_version": serverVersion, "server_version_num": "140000", "server_encoding": "UTF8", "integer_datetimes": "on",
	"standard_conforming_strings": "on", "is_superuser": "off", "max_identifier_length": "63", "max_index_keys": "32",
	"lc_collate": "C", "lc_ctype": "C", "bytea_output": "hex", "in_hot_standby": "off",
}

// heldSettings may be set to anything, as drivers do, and stay as they are.
var heldSettings = map[string]string{
	"datestyle": "ISO, MDY", "intervalstyle": "postgres", "client_encoding": "UTF8", "extra_float_digits": "1", "jit": "off",
	"transaction_isolation": "repeatable read", "default_transaction_isolation": "repeatable read",
	"transaction_read_only": "on", "default_transaction_read_only": "on", "client_min_messages": "notice",
	"lock_timeout": "0", "idle_in_transaction_session_timeout": "1min",
}

// ownSettings are the session's to change.
var ownSettings = map[string]string{"application_name": "", "timezone": "UTC", "search_path": "main", "statement_timeout": "0"}

// reported are the settings of which a client is told without asking.
var reported = []string{
	"server_version", "server_encoding", "client_encoding", "DateStyle", "IntervalStyle", "TimeZone", "integer_datetimes",
	"standard_conforming_strings", "is_superuser", "application_name", "session_authorization", "default_transaction_read_only", "in_hot_standby",
}

type settings struct {
	values, initial, told map[string]string
	// outer has the values that SET LOCAL has hidden.
	outer map[string]string
	zone  *time.Location
	limit time.Duration
	// isTold says that nothing has changed since the client was last told.
	isTold bool
}

func (s *settings) start(start Start) error {
	*s = settings{values: maps.Clone(ownSettings), told: map[string]string{}, outer: map[string]string{}, zone: time.UTC}
	maps.Copy(s.values, fixedSettings)
	maps.Copy(s.values, heldSettings)
	s.values["session_authorization"] = start.User
	given := maps.Clone(start.Parameters)
	for option := range strings.FieldsSeq(given["options"]) {
		if name, value, isSetting := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(option, "-c"), "--"), "="); isSetting {
			given[name] = value
		}
	}
	for name, value := range given {
		if _, isOwn := ownSettings[strings.ToLower(name)]; isOwn {
			if err := s.set(strings.ToLower(name), value); err != nil {
				return err
			}
		}
	}
	s.initial = maps.Clone(s.values)
	return nil
}

func (s *settings) set(name, value string) error {
	if _, isHeld := heldSettings[name]; isHeld || fixedSettings[name] == value && value != "" {
		return nil
	}
	switch name {
	case "timezone":
		zone, err := time.LoadLocation(value)
		if strings.EqualFold(value, "UTC") || value == "Etc/UTC" || value == "GMT" {
			zone, err = time.UTC, nil
		}
		if err != nil || value == "" || value == "Local" {
			return Errorf(badValue, "%q is no time zone; use a name such as Europe/Paris", value)
		}
		s.zone = zone
	case "statement_timeout":
		text := strings.NewReplacer(" ", "", "min", "m").Replace(value)
		if strings.Trim(text, "0123456789") == "" {
			text += "ms"
		}
		limit, err := time.ParseDuration(text)
		if err != nil || limit < 0 {
			return Errorf(badValue, "%q is no timeout; use milliseconds, or a value such as 30s", value)
		}
		s.limit = limit
	case "application_name", "search_path":
	default:
		return Errorf(NotPermitted, "permission denied: a reader cannot set %s", name)
	}
	s.values[name], s.isTold = value, false
	return nil
}

func (s *settings) endTransaction() {
	for name, value := range s.outer {
		_ = s.set(name, value) // It was accepted before.
	}
	clear(s.outer)
}

func (s *settings) timeout() time.Duration {
	if s.limit == 0 {
		return db.ReaderTimeout
	}
	return min(s.limit, db.ReaderTimeout)
}

// changes gives the reported settings that the client has not heard of.
func (s *settings) changes() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i := 0; i < len(reported) && !s.isTold; i++ {
			name, value := reported[i], s.values[strings.ToLower(reported[i])]
			if old, wasTold := s.told[name]; (!wasTold || old != value) && !yield(name, value) {
				return
			}
			s.told[name] = value
		}
		s.isTold = true
	}
}

// forDuckDB changes whenever apply has something new to do, and is empty for the defaults.
func (s *settings) forDuckDB() string {
	if s.zone == time.UTC && s.values["search_path"] == ownSettings["search_path"] {
		return ""
	}
	return s.zone.String() + " " + s.values["search_path"]
}

// apply sets a connection's own settings. Like PostgreSQL, it passes over the schemas that are not there.
func (s *settings) apply(ctx context.Context, conn duckdb.Scanner) error {
	var schemas db.Collector
	if err := conn.Run(ctx, "SELECT database_name, schema_name FROM duckdb_schemas() WHERE "+readgate.Readable("schema_name"), nil, &schemas); err != nil {
		return err
	}
	var path []string
	for name := range strings.SplitSeq(s.values["search_path"]+",main", ",") {
		name = strings.Trim(name, ` "`)
		if i := slices.IndexFunc(schemas.Values, func(row []any) bool { return strings.EqualFold(row[1].(string), name) }); i >= 0 {
			path = append(path, sqltext.Name{schemas.Values[i][0].(string), name}.String())
		}
	}
	return conn.Run(ctx, "SET SESSION TimeZone = "+sqltext.Quote(s.zone.String())+"; SET SESSION search_path = "+sqltext.Quote(strings.Join(path, ",")), nil, nil)
}
