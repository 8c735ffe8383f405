// Package spec reads CloudQuery's spec files.
package spec

import "github.com/pintail-data/pintail/dag"

// Specs are the checked documents of one or more files, in their order.
type Specs struct {
	Sources      []*Source
	Destinations []*Destination
	Transformers []*Plugin
}

// A Plugin holds the keys that every kind of document has.
type Plugin struct {
	Name, Path, Version string
	// Registry is cloudquery, github, local, grpc or docker.
	Registry string
	// Spec is the plugin's own, with variables put in. It may be nil.
	Spec *dag.Object
	At   dag.Position
}

// A Source is a plugin to read from.
type Source struct {
	Plugin
	Tables, SkipTables                     []string
	SkipDependentTables, DeterministicCQID bool
	Destinations                           []*Destination
	Backend                                *Backend
	// OTelEndpoint is where CloudQuery's own CLI has the plugin send its traces.
	OTelEndpoint string
}

// A Backend is where a source keeps its cursors: in one of the destinations,
// or else in the plugin at an address.
type Backend struct {
	Table       string
	Destination *Destination
	Address     string
}

// The write modes.
const (
	OverwriteDeleteStale = "overwrite-delete-stale"
	Overwrite            = "overwrite"
	Append               = "append"
)

// A Destination is a plugin to write to.
type Destination struct {
	Plugin
	WriteMode string
	// WriteModeStated says that the spec has write_mode, and does not take the default.
	WriteModeStated bool
	// ForceMigrate is migrate_mode: forced, and KeyByID is pk_mode: cq-id-only.
	ForceMigrate, KeyByID bool
	SyncGroupID           string
	SendSyncSummary       bool
	Transformers          []*Plugin
}
