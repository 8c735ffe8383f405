package model

import (
	"path/filepath"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// TableAsset gives a table's URI, as table://CONN_ID/name.
func TableAsset(table dag.Table) string {
	return CanonicalAsset("table://" + table.ConnID + "/" + table.Name)
}

// CanonicalAsset gives the canonical form of a URI. A local path becomes an absolute
// file:// URL, and a bucket's path loses its connection. A bare word stays a word.
func CanonicalAsset(uri string) string {
	location := dag.Path{URL: uri}.Clean().Location()
	switch {
	case location.Scheme == "table":
		location.Key = strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(location.Key, `"`, "")), "main.")
	case location.Scheme == "" && !strings.Contains(uri, "/"), !location.IsLocal() && location.Key == "" && location.ConnID == "":
		return strings.TrimSuffix(uri, "/")
	case location.IsLocal():
		absolute, err := filepath.Abs(location.Key)
		if err != nil {
			return uri
		}
		return "file://" + absolute
	}
	location.ConnID = ""
	return strings.TrimSuffix(location.Path().URL, "/")
}
