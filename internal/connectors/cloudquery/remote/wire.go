package remote

const (
	protocolVersion = 3
	maxMessageBytes = 200 << 20

	discoveryService = "cloudquery.discovery.v1.Discovery"
	pluginService    = "cloudquery.plugin.v3.Plugin"
)

// The protocol's messages. The order of fields is their numbering, so it must
// not change, and a field that Pintail has no use for still holds its place.
type (
	empty struct{}

	versionsResponse struct{ Versions []int64 }

	initRequest struct {
		Spec         []byte
		NoConnection bool
		InvocationID string
	}

	syncRequest struct {
		Tables, SkipTables                     []string
		SkipDependentTables, DeterministicCQID bool
		Backend                                *backend
		Shard                                  *empty
		WithErrorMessages                      bool
	}
	backend struct{ Table, Address string }

	// One field of a syncResponse or a writeRequest is set.
	syncResponse struct {
		Migrate      *migrateTable
		Insert       *payload
		DeleteRecord *deleteRecord
		Error        *tableError
	}
	writeRequest struct {
		Migrate      *migrateTable
		Insert       *payload
		DeleteStale  *deleteStale
		DeleteRecord *deleteRecord
	}

	// A payload is an Arrow IPC stream: records, or a schema alone.
	payload struct{ Stream []byte }

	migrateTable struct {
		Schema []byte
		Force  bool
	}
	tableError struct{ Table, Message string }

	deleteStale struct {
		Schema     []byte
		SourceName string
		SyncTime   *timestamp
		Table      string
	}
	timestamp struct{ Seconds, Nanoseconds int64 }

	deleteRecord struct {
		Table     string
		Where     []predicateGroup
		Relations []relation
	}
	predicateGroup struct {
		Any        bool
		Predicates []predicate
	}
	predicate struct {
		// Operator 0 is equality, the only one that the protocol has.
		Operator int64
		Column   string
		Value    []byte
	}
	relation struct{ Table, Parent string }
)
