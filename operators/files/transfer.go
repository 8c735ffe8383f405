package files

import (
	"context"
	"fmt"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
	"github.com/pintail-data/pintail/storage"
)

// Copy copies a file, a glob's matches or a folder's contents.
type Copy struct {
	From dag.Path `key:"copy" doc:"A file, a glob or a folder."`
	Destination
}

// Run returns where the files went.
func (c *Copy) Run(ctx context.Context, task *operator.Task) (any, error) {
	return c.transfer(ctx, task, c.From, task.Files.Copy)
}

// Effects gives the source and the destination.
func (c *Copy) Effects(*operator.Task) operator.Effects { return c.effects(c.From) }

// Destination holds the key that copy and move share.
type Destination struct {
	repeatable
	To dag.Path `key:"to" required:"true" doc:"The new file, or the folder to put files in. End it with / to mean a folder that is not there yet."`
}

// effects takes a name with a suffix to be a file's, and any other to be a folder's.
func (d Destination) effects(from dag.Path) operator.Effects {
	write := operator.Write{Resource: operator.File(d.To), Mode: operator.Replace}
	switch {
	case from.Suffix() == "" || storage.IsGlob(from):
		write.Mode = operator.Update
	case d.To.Suffix() == "" || d.To.Clean() != d.To:
		write.Path = d.To.Join(from.Name())
	}
	return operator.Effects{Reads: []operator.Resource{operator.File(from)}, Writes: []operator.Write{write}, Result: operator.File(d.To)}
}

type transferFunc func(ctx context.Context, from, to dag.Path, progress storage.Progress) ([]dag.Path, error)

// transfer gives the new path of a file or a folder, and those of a glob's matches.
func (d Destination) transfer(ctx context.Context, task *operator.Task, from dag.Path, do transferFunc) (any, error) {
	var total storage.Transferred
	written, err := do(ctx, from, d.To, func(now storage.Transferred) { total = now })
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(task.Log, "Put %d file(s), %d bytes, at %s\n", len(written), total.Bytes, d.To)
	to, err := asResult(d.To)
	paths := make([]any, len(written))
	for i := 0; i < len(written) && err == nil; i++ {
		paths[i], err = storage.Abs(written[i])
	}
	switch {
	case err != nil:
		return nil, err
	case storage.IsGlob(from) && len(dag.AppendJSON(nil, paths)) <= model.MaxResultBytes:
		return paths, nil
	case len(written) == 1 && (written[0].Name() == from.Name() || from.Location().IsWeb()):
		return paths[0], nil
	}
	return to, nil
}
