package wire

import (
	"time"
)

// AssetUser is a DAG that makes or reads an asset.
type AssetUser struct {
	DagID     string   `json:"dag_id"`
	Tasks     []string `json:"tasks"`
	Scheduled bool     `json:"scheduled,omitempty" doc:"The DAG's schedule waits for the asset."`
}

// AssetUsers lists the makers or the readers of an asset.
type AssetUsers struct {
	DAGs  []AssetUser `json:"dags" doc:"The first three, unless the asset was asked for by uri."`
	Total int         `json:"total"`
}

// AssetLineage is an asset with its makers and readers.
type AssetLineage struct {
	ID      int64      `json:"id,omitempty" doc:"Absent until the asset has an event, or a DAG waits for it."`
	URI     string     `json:"uri"`
	Name    string     `json:"name" doc:"A table's name, a path from the project's folder, or else the URI."`
	Kind    string     `json:"kind" enum:"table,path,other"`
	ConnID  string     `json:"conn_id,omitempty"`
	Changed time.Time  `json:"changed_at,omitzero"`
	Columns []string   `json:"matching_columns,omitempty" doc:"The columns whose names hold the text that was searched for."`
	Makers  AssetUsers `json:"makers"`
	Readers AssetUsers `json:"readers"`
}

// LineagePage is a page of assets.
type LineagePage struct {
	Assets []AssetLineage `json:"assets"`
	More   bool           `json:"more"`
}

// AssetFilter picks a page of assets.
type AssetFilter struct {
	URI    string `query:"uri" doc:"Gives this asset alone, with all its makers and readers."`
	Search string `query:"search" maxLength:"3000" doc:"Part of a URI, of the name of a column, or of the id of a DAG that names the asset."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"100"`
	Offset int    `query:"offset" minimum:"0" maximum:"1000000"`
}
