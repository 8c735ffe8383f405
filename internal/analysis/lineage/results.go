package lineage

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/template/render"
)

// ResultsRead lists the names of the tasks whose results a task's templates
// read. known is false if they may read others too.
func ResultsRead(t *model.Task) (names []string, known bool) {
	args := slices.Clone(t.Args)
	if t.Expand != nil {
		args = append(args, *t.Expand)
	}
	known = true
	for _, arg := range args {
		for _, template := range model.Leaves[model.Template](arg.Value) {
			uses, _ := render.Inspect(template) // The loader has refused any that do not parse.
			for _, ref := range uses.Refs {
				names = append(names, ref.Name)
			}
			known = known && len(uses.DynamicRefs) == 0 && !strings.Contains(template.Source, "xcom_pull")
		}
	}
	return names, known
}
