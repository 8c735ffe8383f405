package jinja

type exprKind int

const (
	literalExpr     exprKind = iota // value
	nameExpr                        // name
	listExpr                        // [args]
	tupleExpr                       // (args)
	dictExpr                        // {args[0]: args[1], …}
	attrExpr                        // args[0].name
	itemExpr                        // args[0][args[1]]
	sliceExpr                       // args[0][args[1]:args[2]:args[3]]
	callExpr                        // args[0](args[1:])
	filterExpr                      // args[0] | name(args[1:])
	testExpr                        // args[0] is name(args[1:])
	notExpr                         // not args[0]
	signExpr                        // name args[0]
	binaryExpr                      // args[0] name args[1]
	logicExpr                       // args[0] name args[1], for "and" and "or"
	concatExpr                      // args[0] ~ args[1] ~ …
	compareExpr                     // args[0] labels[1] args[1] labels[2] …
	conditionalExpr                 // args[1] if args[0] else args[2]
	captureExpr                     // What body writes.
)

type expr struct {
	kind   exprKind
	offset int
	depth  int
	name   string
	value  any
	args   []*expr
	// labels go with args: a call's keywords, * and **, or comparison operators.
	labels []string
	body   []statement
}

type statement interface {
	run(s *state, in *scope)
	inspect(i *inspector, in *bindings)
}

type (
	textStatement struct {
		offset int
		text   string
	}
	printStatement struct{ value *expr }
	doStatement    struct{ value *expr }
	setStatement   struct{ target, value *expr }
	ifStatement    struct{ branches []branch }
	forStatement   struct {
		target, items, filter *expr
		body, otherwise       []statement
	}
	withStatement struct {
		sets []setStatement
		body []statement
	}
	macroStatement struct {
		name     string
		offset   int
		params   []string
		defaults []*expr // Nil where a parameter has none.
		body     []statement
		// extras has * and **, if the body reads varargs and kwargs.
		extras []string
		// takesCaller says that the body reads caller.
		takesCaller bool
	}
)

// A branch of an if has no condition when it is the else.
type branch struct {
	condition *expr
	body      []statement
}
