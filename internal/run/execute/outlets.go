package execute

import (
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/lineage"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// outletsOf names the table or the files that an operator has written.
func (e *Executor) outletsOf(op operator.Operator, result any) (uris []string) {
	_, makesTables := op.(operator.Tabler)
	_, writes := op.(operator.Replacer)
	if script, scripts := op.(scripter); scripts {
		connID, statements := script.Script()
		for _, name := range slices.DeleteFunc(lineage.Written(statements), db.IsTemporaryName) {
			uris = append(uris, e.Masker.Mask(model.TableAsset(dag.Table{ConnID: connID, Name: name})))
		}
		slices.Sort(uris)
		uris = slices.Compact(uris)
	} else if table, isTable := result.(dag.Table); isTable && makesTables && !table.Temporary && table.File == "" {
		uris = append(uris, model.TableAsset(table))
	} else if writes {
		for _, path := range model.Leaves[dag.Path](result) {
			uris = append(uris, e.Masker.Mask(model.CanonicalAsset(path.URL)))
		}
	}
	return uris
}
