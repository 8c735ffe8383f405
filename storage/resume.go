package storage

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
)

// MoveMatches is Move for a glob, in a task that may be tried again. It lists
// the destinations in the file record before it moves anything, and returns all
// that the record lists. Files that an earlier run left at to are not among them.
func (c *Client) MoveMatches(ctx context.Context, glob, to, record dag.Path, progress Progress) ([]dag.Path, error) {
	var moved []dag.Path
	text, err := c.ReadFile(ctx, record)
	if err == nil {
		err = json.Unmarshal(text, &moved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	planned := func(paths []dag.Path) error {
		moved = append(moved, paths...)
		slices.SortFunc(moved, func(a, b dag.Path) int { return strings.Compare(a.URL, b.URL) })
		moved = slices.Compact(moved)
		text, err := json.Marshal(moved)
		if err != nil {
			return err
		}
		return c.WriteFile(ctx, record, text)
	}
	if _, err := c.transfer(ctx, glob, to, &transfer{move: true, planned: planned}, progress); err != nil {
		return nil, err
	}
	return moved, nil
}
