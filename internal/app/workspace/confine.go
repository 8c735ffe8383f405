package workspace

import (
	"path/filepath"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/parampolicy"
	"github.com/pintail-data/pintail/internal/model"
)

// Confine refuses the params and run id that only an admin may give a run.
// runID is empty unless the user chose it.
func (w *Workspace) Confine(d *model.DAG, params *dag.Object, runID string) error {
	return w.guard().Check(d, params, runID)
}

// ConfineExtra refuses the extra of an asset event that only an admin may show to Python DAGs.
func (w *Workspace) ConfineExtra(extra *dag.Object) error { return w.guard().CheckExtra(extra) }

func (w *Workspace) guard() parampolicy.Guard {
	protected := append(w.Project.Files(), w.MainHome, filepath.Join(w.Dir, "dags"), filepath.Join(w.Dir, ".venv"))
	if w.executor.Shared.IsLocal() {
		protected = append(protected, w.Shared.URL)
	}
	return parampolicy.Guard{Catalog: w.executor.Catalog, FindDAG: w.FindDAG, Dir: w.Dir, Protected: protected}
}
