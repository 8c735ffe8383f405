// Package flow has the operators that shape a run and touch no data.
package flow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// Empty does nothing. It gathers or fans out dependencies.
type Empty struct {
	Empty bool `key:"empty" doc:"Always true."`
}

// Validate refuses `empty: false`, which would say the opposite of what happens.
func (e *Empty) Validate() error {
	if !e.Empty {
		return errors.New("write `empty: true`")
	}
	return nil
}

// Inert spares the engine from running the task.
func (*Empty) Inert() {}

// Run does nothing.
func (*Empty) Run(context.Context, *operator.Task) (any, error) { return nil, nil }

// Branch chooses which of its direct children run.
type Branch struct {
	Choice any `key:"branch" doc:"The tasks or groups to follow: an id, a list of ids, or none."`
}

// Repeatable is true, since choosing changes nothing.
func (*Branch) Repeatable() bool { return true }

// Run returns the chosen ids.
func (b *Branch) Run(context.Context, *operator.Task) (any, error) {
	follow := operator.Follow{}
	for _, choice := range model.Leaves[any](b.Choice) {
		text, isText := choice.(string)
		if !isText {
			return nil, fmt.Errorf("a branch must give task ids, but this one gave %s", dag.AppendJSON(nil, b.Choice))
		}
		follow = append(follow, strings.FieldsFunc(text, partsIDs)...)
	}
	return follow, nil
}

// partsIDs finds the ids in text, even in a list that a template has printed.
func partsIDs(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,[]'"`, r) }

// Branches marks the operator as one that only chooses.
func (*Branch) Branches() {}
