package plan

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// Choose gives the tasks that any of include matches, or all if there is none,
// less those that any of exclude matches. Each text holds selectors, between
// spaces or commas: a task, a group, a glob or tag:name, with + before it for
// what that needs, and + after it for what follows.
func (g *Graph) Choose(include, exclude []string) (map[string]bool, error) {
	if len(include) == 0 {
		include = []string{"*"}
	}
	chosen, err := g.matchAll(include)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Collect(maps.Keys(chosen)) {
		task := g.tasks[id]
		for _, other := range slices.Concat(task.Upstream, task.Setups, task.Teardowns) {
			if g.tasks[other].IsSetup || slices.Contains(task.Teardowns, other) {
				chosen[other] = true
			}
		}
	}
	excluded, err := g.matchAll(exclude)
	if err != nil {
		return nil, err
	}
	if maps.DeleteFunc(chosen, func(id string, _ bool) bool { return excluded[id] }); len(chosen) == 0 {
		return nil, errors.New("every selected task is excluded, so there is nothing to run")
	}
	return chosen, nil
}

func (g *Graph) matchAll(texts []string) (map[string]bool, error) {
	matched := map[string]bool{}
	for _, text := range texts {
		selectors := strings.Fields(strings.ReplaceAll(text, ",", " "))
		if len(selectors) == 0 {
			return nil, errors.New("a selector is empty; name a task, a group, a glob or tag:name")
		}
		for _, selector := range selectors {
			name, needs := strings.CutPrefix(selector, "+")
			name, follows := strings.CutSuffix(name, "+")
			ids, err := g.match(name)
			if err != nil {
				return nil, err
			}
			for _, id := range ids {
				matched[id] = true
			}
			if needs {
				maps.Copy(matched, g.WithUpstream(ids))
			}
			if follows {
				maps.Copy(matched, g.WithDownstream(ids))
			}
		}
	}
	return matched, nil
}

// match lists the tasks that a name, a glob or a tag stands for. It fails if there is none.
func (g *Graph) match(name string) (ids []string, err error) {
	if tag, isTag := strings.CutPrefix(name, "tag:"); isTag {
		tagged := map[string][]string{}
		for id, task := range g.tasks {
			for _, tag := range task.Tags {
				tagged[tag] = append(tagged[tag], id)
			}
		}
		if ids, err = matchKeys(tagged, tag); ids == nil && err == nil {
			err = fmt.Errorf("no task has the tag %q%s", tag, suggest.Hint(tag, slices.Sorted(maps.Keys(tagged))))
		}
		return ids, err
	}
	if ids, err = matchKeys(g.named(), name); ids == nil && err == nil {
		err = fmt.Errorf("there is no task %q%s", name, suggest.Hint(name, g.ids()))
	}
	return ids, err
}

func matchKeys(members map[string][]string, glob string) (ids []string, _ error) {
	if !strings.ContainsAny(glob, "*?[") {
		return members[glob], nil
	}
	for key, some := range members {
		if matches, err := path.Match(glob, key); err != nil {
			return nil, fmt.Errorf("%q is not a valid glob", glob)
		} else if matches {
			ids = append(ids, some...)
		}
	}
	return ids, nil
}

// Limit gives a DAG of only the kept tasks. They keep their order: a task waits
// for the nearest kept ones upstream of it, through any that are left out.
func (g *Graph) Limit(d *model.DAG, kept map[string]bool) *model.DAG {
	limited := *d
	limited.Tasks = nil
	isLeftOut := func(id string) bool { return !kept[id] }
	beyond := map[string][]string{}
	var nearest func(id string) []string
	nearest = func(id string) []string {
		found, known := beyond[id]
		if !known {
			for _, parent := range g.upstream(id) {
				if kept[parent] {
					found = append(found, parent)
				} else {
					found = append(found, nearest(parent)...)
				}
			}
			slices.Sort(found)
			found = slices.Compact(found)
			beyond[id] = found
		}
		return found
	}
	for _, task := range d.Tasks {
		if kept[task.ID] {
			task = new(*task)
			if slices.ContainsFunc(task.Upstream, isLeftOut) {
				task.Upstream = nearest(task.ID)
			}
			task.Setups = slices.DeleteFunc(slices.Clone(task.Setups), isLeftOut)
			task.Teardowns = slices.DeleteFunc(slices.Clone(task.Teardowns), isLeftOut)
			limited.Tasks = append(limited.Tasks, task)
		}
	}
	return &limited
}
