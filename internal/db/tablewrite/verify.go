package tablewrite

import (
	"context"
	"errors"
)

// A Warning from a write's Verify lets it commit. The table in the result has its text.
type Warning string

func (w Warning) Error() string { return string(w) }

// describeAndVerify ends the transaction that writes a TABLE or a VIEW.
func (j *job) describeAndVerify(ctx context.Context, kind string, comments Comments) error {
	if j.write.Verify != nil {
		err := j.Inspect(ctx, j.table, j.write.Verify)
		warning, onlyWarns := errors.AsType[Warning](err)
		if j.result.Warning = string(warning); err != nil && !onlyWarns {
			return err
		}
	}
	if !j.lasts {
		return nil
	}
	return j.comment(ctx, kind, j.table, comments)
}
