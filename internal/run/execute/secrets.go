package execute

import (
	"context"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// scopedOthers tells an attempt's masker the secrets in the results that it reads.
type scopedOthers struct {
	Others
	masker *secret.Masker
}

// ScopeSecrets gives an attempt a masker of its own, until end is called. It has
// the secrets in what the attempt reads, and those that are deleted meanwhile.
func (e *Executor) ScopeSecrets(a *Attempt) (end func()) {
	masker, end := e.Masker.Scope()
	masker.Add(secret.Attached([]any{a.Instance.Item, a.Run.Params})...)
	masker.Add(redact.SecretsOf("", a.Run.Params)...)
	a.Others = scopedOthers{a.Others, masker}
	return end
}

// MaskerOf returns the masker for what an attempt puts out.
func (e *Executor) MaskerOf(a Attempt) *secret.Masker {
	if scoped, ok := a.Others.(scopedOthers); ok {
		return scoped.masker
	}
	return e.Masker
}

// attachSecrets has the secrets in what an attempt hands on, such as its result,
// encrypted and masked wherever that goes.
func (e *Executor) attachSecrets(a Attempt, value any) any {
	return secret.Attach(value, append(e.MaskerOf(a).InValue(value), redact.SecretsOfResult(value)...))
}

// scopedRuns hands an attempt's secrets on with the params of a run that it starts.
type scopedRuns struct {
	operator.Runs
	masker *secret.Masker
}

func (r scopedRuns) Trigger(ctx context.Context, dagID, runID string, params *dag.Object) error {
	params, _ = secret.Attach(params, r.masker.InValue(params)).(*dag.Object)
	return r.Runs.Trigger(ctx, dagID, runID, params)
}

func (o scopedOthers) Result(from *model.Task, name string) (any, error) {
	result, err := o.Others.Result(from, name)
	o.masker.Add(secret.Attached(result)...)
	return model.WithoutReuse(result), err
}

func (o scopedOthers) LastResult(ctx context.Context, from *model.Task, name string) (result any, found bool, err error) {
	result, found, err = o.Others.LastResult(ctx, from, name)
	o.masker.Add(secret.Attached(result)...)
	return model.WithoutReuse(result), found, err
}
