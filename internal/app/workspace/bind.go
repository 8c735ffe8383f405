package workspace

import (
	"context"

	"github.com/pintail-data/pintail/internal/analysis/bind"
	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/model"
)

// Binder returns a binder for some DAGs, which the caller closes. trace asks for lineage too.
func (w *Workspace) Binder(ctx context.Context, dags func() []*model.DAG, trace bool) *bind.Binder {
	return check.NewBinder(ctx, w.executor, dags, trace)
}

// BindableDAGs loads the project's DAGs, but for Airflow's, which do not say what they write.
func (w *Workspace) BindableDAGs(ctx context.Context) ([]*model.DAG, model.Problems, error) {
	return check.Bindable(ctx, w.Loader)
}
