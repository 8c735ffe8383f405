package route

import (
	"maps"
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

// notNull is what huma says of an unknown field that allowNulls does not let through.
const notNull = `expected value to be one of "<nil>"`

// allowNulls lets an operation's body have unknown fields that are null.
// Airflow's clients send each field that a newer release has added.
func allowNulls(document *huma.OpenAPI, op *huma.Operation) {
	var visit func(*huma.Schema)
	visit = func(s *huma.Schema) {
		if s == nil {
			return
		} else if s.Ref != "" {
			s = document.Components.Schemas.SchemaFromRef(s.Ref)
		}
		if s.AdditionalProperties == false {
			onlyNull := &huma.Schema{Enum: []any{nil}}
			onlyNull.PrecomputeMessages()
			s.AdditionalProperties = onlyNull
		}
		for _, part := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.OneOf, []*huma.Schema{s.Items}) {
			visit(part)
		}
	}
	if op.RequestBody != nil {
		for _, media := range op.RequestBody.Content {
			visit(media.Schema)
		}
	}
}
