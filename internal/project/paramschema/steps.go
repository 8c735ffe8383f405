package paramschema

import (
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pintail-data/pintail/dag"
)

// A check may apply so many subschemas, and more for a larger value. With $ref,
// a schema of a few lines can ask for more than any machine could finish.
const (
	baseSteps    = 100_000
	stepsPerByte = 10
)

// ErrTooManySteps says that a check was stopped at the limit.
var ErrTooManySteps = errors.New("its schema takes over 100,000 steps to check; repeat less through $ref")

// A stepCounter is called by the library for each subschema that it applies.
type stepCounter struct{ left int }

func countSteps(compiler *jsonschema.Compiler) *stepCounter {
	counter := &stepCounter{}
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "pintail:///steps",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return counter, nil },
	})
	return counter
}

// Validate panics past the limit, as the library has no other way to be stopped.
func (c *stepCounter) Validate(*jsonschema.ValidatorContext, any) {
	if c.left--; c.left < 0 {
		panic(ErrTooManySteps)
	}
}

func (c *stepCounter) validate(schema *jsonschema.Schema, value any) (err error) {
	c.left = baseSteps + stepsPerByte*len(dag.AppendJSON(nil, value))
	defer func() {
		if c.left < 0 {
			err, _ = recover().(error)
		}
	}()
	return schema.Validate(forValidation(value))
}
