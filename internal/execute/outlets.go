package execute

import (
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/asset"
	"github.com/pintail-data/pintail/operator"
)

// outletsOf names the table or the files that an operator has written.
func (e *Executor) outletsOf(op operator.Operator, result any) (uris []string) {
	_, makesTables := op.(operator.Tabler)
	_, writes := op.(operator.Replacer)
	if table, isTable := result.(dag.Table); isTable && makesTables && !table.Temporary && table.File == "" {
		uris = append(uris, asset.OfTable(table))
	} else if writes {
		for _, path := range dag.Leaves[dag.Path](result) {
			uris = append(uris, e.Masker.Mask(asset.Canonical(path.URL)))
		}
	}
	return uris
}
