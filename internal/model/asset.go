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

// CanonicalAsset gives the one spelling of a URI. A local path becomes an absolute
// file:// URL, and a bucket's path loses its connection. A bare word stays a word.
func CanonicalAsset(uri string) string {
	place := dag.Path{URL: uri}.Clean().Location()
	switch {
	case place.Scheme == "table":
		place.Key = strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(place.Key, `"`, "")), "main.")
	case place.Scheme == "" && !strings.Contains(uri, "/"), !place.IsLocal() && place.Key == "" && place.ConnID == "":
		return strings.TrimSuffix(uri, "/")
	case place.IsLocal():
		absolute, err := filepath.Abs(place.Key)
		if err != nil {
			return uri
		}
		return "file://" + absolute
	}
	place.ConnID = ""
	return strings.TrimSuffix(place.Path().URL, "/")
}
