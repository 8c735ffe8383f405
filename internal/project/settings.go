package project

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintail-data/pintail/dag"
)

// Settings are what pintail.yaml holds beside connections and variables.
type Settings struct {
	// Pools maps each pool's name to its slots.
	Pools map[string]int
	// CloudQueryURL is where CloudQuery's CLI is downloaded from, if it is set.
	CloudQueryURL string
	// AirflowPython is the interpreter that has Airflow, if it is set.
	AirflowPython string
	// AirflowVersion, unless 0, is the Airflow whose meaning every Python DAG file gets.
	AirflowVersion int
	// RetentionAge is how long runs are kept, but for each DAG's last RetentionRuns.
	RetentionAge  time.Duration
	RetentionRuns int
	// Parallelism is the most tasks that a server runs at once.
	Parallelism int
	// DrainTimeout is how long a server that is stopping waits for its tasks.
	DrainTimeout time.Duration
	// SharedPath is the folder or bucket for logs and scratch tables, if it is set.
	SharedPath string
	// BaseURL starts links to the server, if it is set. It has no final slash.
	BaseURL string
	// SQLListen is the address of the SQL port, if it is to be open.
	SQLListen string
	// TLSCert and TLSKey are paths, set together or not at all.
	TLSCert, TLSKey string
	// OIDC is nil unless sign-on is set up.
	OIDC *OIDC
}

// OIDC describes sign-on through an OpenID Connect provider.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string
	// RoleClaim names the claim whose values Roles maps to roles.
	RoleClaim string
	Roles     map[string]string
	// DefaultRole, if it is set, is for people whom Roles does not cover.
	DefaultRole string
}

func readSettings(top *section) Settings {
	r := top.reader
	settings := Settings{
		Pools:          map[string]int{},
		CloudQueryURL:  top.scalar("cloudquery_download_url").text,
		AirflowPython:  top.scalar("airflow_python").text,
		AirflowVersion: r.airflowVersion(top.scalar("airflow_version")),
		RetentionAge:   r.retention(top.scalar("retention")),
		RetentionRuns:  r.number(top.scalar("retention_runs"), 0, 100),
		Parallelism:    r.number(top.scalar("parallelism"), 1, 128),
		DrainTimeout:   r.duration(top.scalar("drain_timeout"), "30s"),
		BaseURL:        strings.TrimRight(r.webAddress(top.scalar("base_url")), "/"),
		SQLListen:      top.scalar("sql_listen").text,
		SharedPath:     r.sharedPath(top.scalar("shared_path")),
		OIDC:           readOIDC(top.section("oidc")),
	}
	settings.TLSCert, settings.TLSKey = readTLS(top.section("tls"))
	for _, pool := range r.entries("pools", top.get("pools")) {
		slots := r.scalar(fmt.Sprintf("pool %q", pool.Key), pool.Value)
		slots.at = pool.Value.At
		settings.Pools[pool.Key] = r.number(slots, 1, 0)
	}
	return settings
}

func readTLS(s *section) (cert, key string) {
	cert, key = s.scalar("cert").text, s.scalar("key").text
	s.close()
	if (cert == "") != (key == "") {
		s.report("needs both cert and key")
	}
	return cert, key
}

func readOIDC(s *section) *OIDC {
	r := s.reader
	oidc := &OIDC{
		Issuer:       r.webAddress(s.scalar("issuer")),
		ClientID:     s.scalar("client_id").text,
		ClientSecret: s.scalar("client_secret").text,
		Scopes:       s.words("scopes"),
		RoleClaim:    s.scalar("role_claim").text,
		Roles:        map[string]string{},
		DefaultRole:  r.role(s.scalar("default_role")),
	}
	for _, entry := range r.entries("oidc.roles", s.get("roles")) {
		oidc.Roles[entry.Key] = r.role(r.scalar(fmt.Sprintf("the role for %q", entry.Key), entry.Value))
	}
	s.close()
	if (oidc.Issuer == "") != (oidc.ClientID == "") {
		s.report("needs both issuer and client_id")
	}
	if oidc.Issuer == "" {
		return nil
	}
	return oidc
}

// retention refuses a bare number, which would be seconds where days were meant.
func (r *configReader) retention(value scalar) time.Duration {
	if _, err := strconv.ParseFloat(value.text, 64); err == nil {
		r.report(value.at, "%s needs a unit, as in 90d", value.name)
	}
	return r.duration(value, "90d")
}

func (r *configReader) sharedPath(value scalar) string {
	if place := (dag.Path{URL: value.text}).Location(); place.IsWeb() || strings.Contains(place.ConnID, ":") {
		r.report(value.at, "%s must be a folder, or start with s3://, gs:// or abfs://, and hold no password", value.name)
	} else if !place.IsLocal() && strings.ContainsAny(place.Key, "*?[") {
		r.report(value.at, "%s cannot have wildcards", value.name)
	}
	return value.text
}

func (r *configReader) airflowVersion(value scalar) int {
	if !slices.Contains([]string{"", "2", "3"}, value.text) {
		r.report(value.at, "%s must be 2 or 3", value.name)
	}
	version, _ := strconv.Atoi(value.text)
	return version
}

func (r *configReader) role(value scalar) string {
	if !slices.Contains([]string{"", "viewer", "operator", "admin"}, value.text) {
		r.report(value.at, "%s must be viewer, operator or admin", value.name)
	}
	return value.text
}

func (r *configReader) webAddress(value scalar) string {
	address, err := url.Parse(value.text)
	if value.text != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		r.report(value.at, "%s must be an address that starts with https:// or http://", value.name)
	}
	return value.text
}
