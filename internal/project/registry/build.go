package registry

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/operator"
)

// Render renders a template in the context of one attempt.
type Render func(model.Template) ([]dag.Piece, error)

// Build makes a fresh operator from a task's keys, with templates rendered
// and defaults applied, and validates it. Its error is a *dag.Problem.
func (k *Kind) Build(args []model.Arg, render Render) (operator.Operator, error) {
	op, problems := k.build(&decoder{render: render}, args)
	if len(problems) > 0 {
		return nil, problems[0]
	}
	return op, nil
}

// Check finds what is wrong with a task's keys, as far as can be told without
// rendering them.
func (k *Kind) Check(args []model.Arg) model.Problems {
	_, problems := k.build(&decoder{}, args)
	return problems
}

func (k *Kind) build(d *decoder, args []model.Arg) (operator.Operator, model.Problems) {
	var problems model.Problems
	for _, arg := range args {
		if k.Key(arg.Key) == nil {
			problems = append(problems, model.Problemf(arg.At, "%s has no key %q%s", k.Name, arg.Key, suggest.Hint(arg.Key, k.KeyNames())))
		}
	}
	prototype := reflect.ValueOf(k.Prototype).Elem()
	fresh := reflect.New(prototype.Type())
	fresh.Elem().Set(prototype)
	for i := range k.Keys {
		arg := findArg(args, k.Keys[i].Name)
		key := k.Keys[i].fieldFor(arg.Value)
		if err := d.key(fresh.Elem().FieldByIndex(key.index), key, arg.Value); err != nil {
			problems = append(problems, problemAt(arg.At, err))
		}
	}
	op := fresh.Interface().(operator.Operator)
	if validator, ok := op.(operator.Validator); ok && problems == nil && !d.incomplete {
		if err := validator.Validate(); err != nil {
			problems = append(problems, problemAt(findArg(args, k.Name).At, err))
		}
	}
	return op, problems
}

// findArg returns the named argument. One that is absent has no value, and
// stands where the main argument does.
func findArg(args []model.Arg, key string) model.Arg {
	for _, arg := range args {
		if arg.Key == key {
			return arg
		}
	}
	if len(args) == 0 {
		return model.Arg{}
	}
	return model.Arg{At: args[0].At}
}

// problemAt places an error, unless it has a place of its own.
func problemAt(at dag.Position, err error) *model.Problem {
	if problem, ok := errors.AsType[*model.Problem](err); ok {
		problem.At = cmp.Or(problem.At, at)
		return problem
	}
	return &model.Problem{At: at, Message: err.Error()}
}

// Main returns an operator's main argument as it would run. A list has one
// item on each line.
func (k *Kind) Main(op operator.Operator) string {
	fields, key := reflect.ValueOf(op).Elem(), &k.Keys[0]
	if key.entries != nil && !fields.FieldByIndex(key.entries.index).IsNil() {
		key = key.entries
	}
	return show(fields.FieldByIndex(key.index), key.shape)
}

// BuildMain is like Build and then Main, but renders only the main argument.
func (k *Kind) BuildMain(args []model.Arg, render Render) (string, error) {
	arg := findArg(args, k.Name)
	key := k.Keys[0].fieldFor(arg.Value)
	target := reflect.New(key.Type).Elem()
	if err := (&decoder{render: render}).key(target, key, arg.Value); err != nil {
		return "", problemAt(arg.At, err)
	}
	return show(target, key.shape), nil
}

// Value renders each template in a raw value, and returns a plain value.
func Value(raw any, render Render) (any, error) {
	return (&decoder{render: render}).value(raw)
}

// Assign stores a raw value in what target points to, by the same rules as an
// operator's key, but takes templates as plain text.
func Assign(target any, arg model.Arg) *model.Problem {
	field := reflect.ValueOf(target).Elem()
	shape, err := shapeOf(field.Type(), nil)
	if err == nil {
		err = within(arg.Key, (&decoder{render: asWritten}).decode(field, shape, nil, arg.Value))
	}
	if err != nil {
		return problemAt(arg.At, err)
	}
	return nil
}

func asWritten(t model.Template) ([]dag.Piece, error) { return []dag.Piece{{Text: t.Source}}, nil }

// HasMarkup reports whether a template is more than plain text.
func HasMarkup(t model.Template) bool {
	return strings.Contains(t.Source, "{{") || strings.Contains(t.Source, "{%") || strings.Contains(t.Source, "{#")
}

// within says which key or item an error is about.
func within(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
