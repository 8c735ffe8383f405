package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/frontend"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// ErrNotFound says that no file defines the DAG that was asked for.
var ErrNotFound = errors.New("no such DAG")

// Find loads the project's DAG with the given id. It looks first in the files
// that declare their ids, then in those that mention this one, and then in the rest.
func (l Loader) Find(ctx context.Context, dagID string) (*model.DAG, error) {
	var ids, declaring, mentioning, others []string
	declare := func(path, id string) {
		if ids = append(ids, id); id == dagID {
			declaring = append(declaring, path)
		}
	}
	for _, name := range l.BuiltinNames() {
		declare(name, l.Builtin[name])
	}
	err := l.scan(l.Folder(), func(scanner frontend.Scanner, path, text string) {
		switch id := scanner.DeclaredID(l.NameOf(path), text); {
		case id != "":
			declare(path, id)
		case strings.Contains(text, dagID):
			mentioning = append(mentioning, path)
		default:
			others = append(others, path)
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(declaring) == 0:
		return l.findByParsing(ctx, dagID, ids, mentioning, others)
	case len(declaring) > 1:
		return nil, l.sharedID(dagID, declaring)
	}
	return l.Pick(ctx, declaring[0], dagID)
}

// findByParsing parses one batch of files after another until it finds the DAG.
// ids are those of other DAGs, for a hint.
func (l Loader) findByParsing(ctx context.Context, dagID string, ids []string, batches ...[]string) (*model.DAG, error) {
	var broken string
	for _, paths := range batches {
		slices.Sort(paths)
		var found []frontend.Outcome
		var foundIn []string
		for i, outcomes := range l.parseAll(ctx, paths, true) {
			for _, o := range outcomes {
				switch o.ID {
				case dagID:
					found, foundIn = append(found, o), append(foundIn, paths[i])
				case "":
					broken = cmp.Or(broken, ", and this file does not load:\n"+o.Problems.Error())
				default:
					ids = append(ids, o.ID)
				}
			}
		}
		if foundIn = slices.Compact(foundIn); len(foundIn) > 1 {
			return nil, l.sharedID(dagID, foundIn)
		} else if len(found) > 0 {
			return found[0].Result()
		}
	}
	return nil, fmt.Errorf("%w: %q is not in %s%s%s", ErrNotFound, dagID, l.Folder(), suggest.Hint(dagID, ids), broken)
}

func (l Loader) sharedID(dagID string, paths []string) model.Problems {
	at := dag.Position{File: l.NameOf(paths[1])}
	return model.Problems{model.Problemf(at, "%s also has the id %q; give one of them another dag_id", l.NameOf(paths[0]), dagID)}
}
