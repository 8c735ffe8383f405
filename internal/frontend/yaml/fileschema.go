package yaml

import (
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/project/registry"
	"github.com/pintail-data/pintail/internal/run/timetable"
)

var keyed = registry.Keyed

// FileSchema gives the JSON Schema of DAG files that use the given operators.
// It is draft 7, which editors know best. It accepts every file that loads, and
// leaves to the loader what takes more than one key to see, such as cycles.
func FileSchema(operators *registry.Registry) *dag.Object {
	definitions := &dag.Object{}
	plain := registry.Schemer{Definitions: definitions}
	defineTasks(operators, definitions)

	keys := ownKeys[keysOfDAG](plain)
	for _, limit := range []string{"max_active_runs", "max_active_tasks"} {
		property(keys, limit).Set("minimum", int64(1))
	}
	assets := keyed("type", "object", "properties", ownKeys[assetSchedule](plain), "additionalProperties", false,
		"minProperties", int64(1))
	replace(keys, "schedule", keyed("anyOf", []any{
		keyed("type", registry.Values("string", "number", "null"), "examples", registry.Values(timetable.Presets()...)), assets,
	}))
	return keyed(
		"$schema", "http://json-schema.org/draft-07/schema#",
		"description", "A Pintail DAG file.",
		"type", "object",
		"properties", withMembers(keys),
		"patternProperties", keyed("^x-", keyed("description", "Ignored: a place for YAML anchors.")),
		"required", []any{"tasks"},
		"additionalProperties", false,
		"allOf", []any{definition("without-defaults")},
		"definitions", definitions,
	)
}

// defineTasks defines what stands under tasks and default_args. Its names have
// a hyphen, which no operator's has.
func defineTasks(operators *registry.Registry, definitions *dag.Object) {
	plain, templated := registry.Schemer{Definitions: definitions}, registry.Schemer{Definitions: definitions, Templates: true}
	common := commonKeys(plain)
	definitions.Set("every-task", keyed("properties", common))
	definitions.Set("task-group", keyed("properties", withMembers(ownKeys[keysOfGroup](plain)), "additionalProperties", false))

	// offered has the keys that an editor suggests in a task that is still empty.
	offered, needed := keyed("tasks", definition("task-group/properties/tasks")), &dag.Object{}
	choices := []any{keyed("required", []any{"tasks"})}
	cases := []any{keyed("if", choices[0], "then", definition("task-group"))}
	project := ownKeys[keysOfDBT](templated)
	for name := range common.All() {
		project.Set(name, definition("every-task/properties/"+name))
	}
	definitions.Set("dbt-group", keyed("properties", project, "additionalProperties", false))
	offered.Set("dbt", definition("dbt-group/properties/dbt"))
	choices = append(choices, keyed("required", []any{"dbt"}))
	cases = append(cases, keyed("if", choices[1], "then", definition("dbt-group")))
	inheritable := &dag.Object{}
	for _, kind := range operators.Kinds() {
		keys := templated.Properties(kind.Keys)
		for _, key := range kind.Keys[1:] {
			appendTo(inheritable, key.Name, definition(kind.Name+"/properties/"+key.Name))
			if key.Required {
				appendTo(needed, kind.Name, key.Name)
			}
		}
		for name := range common.All() {
			keys.Set(name, definition("every-task/properties/"+name))
		}
		definitions.Set(kind.Name, keyed("properties", keys, "additionalProperties", false))
		offered.Set(kind.Name, definition(kind.Name+"/properties/"+kind.Name))
		chosen := keyed("required", []any{kind.Name})
		choices, cases = append(choices, chosen), append(cases, keyed("if", chosen, "then", definition(kind.Name)))
	}
	defaults := &dag.Object{}
	for name := range common.All() {
		offered.Set(name, definition("every-task/properties/"+name))
		if name != "depends_on" {
			defaults.Set(name, definition("every-task/properties/"+name))
		}
	}
	for name, schemas := range inheritable.All() {
		defaults.Set(name, keyed("anyOf", append(schemas.([]any), keyed("type", "null"))))
	}
	definitions.Set("default-args", keyed("type", registry.Values("object", "null"), "properties", defaults, "additionalProperties", false))
	// No map is null, so this fails, and editors show errorMessage. A bare anyOf has them ask for the first choice.
	noOperator := keyed("type", "null", "errorMessage", "A task needs an operator, such as bash, load or sql.")
	cases = append(cases, keyed("if", keyed("anyOf", choices), "else", keyed("properties", offered, "allOf", []any{noOperator})))
	definitions.Set("task-or-group", keyed("type", "object", "allOf", cases))

	// A required key may come from default_args, so it is asked for only where there are none.
	complete := keyed("dependencies", needed, "allOf", []any{definition("without-defaults")})
	definitions.Set("without-defaults", keyed("if", keyed("required", []any{"default_args"}),
		"else", keyed("properties", keyed("tasks", keyed("additionalProperties", complete)))))
}

func commonKeys(plain registry.Schemer) *dag.Object {
	keys := ownKeys[keysOfTask](plain)
	property(keys, "retries").Set("minimum", int64(0))
	property(keys, "pool_slots").Set("minimum", int64(1))
	for _, name := range []string{"pool", "queue"} {
		property(keys, name).Set("not", keyed("type", "string", "pattern", registry.MarkupPattern))
	}
	replace(keys, "trigger_rule", keyed("enum", append(registry.Values(dag.TriggerRules()...), nil)))
	replace(keys, "expand", keyed("type", registry.Values("array", "string", "null"), "pattern", registry.MarkupPattern,
		"patternErrorMessage", "Expected a list, or a template that gives one."))
	return keys
}

// withMembers completes the keys of a DAG or a group.
func withMembers(keys *dag.Object) *dag.Object {
	replace(keys, "tasks", keyed("type", "object", "minProperties", int64(1), "additionalProperties", definition("task-or-group")))
	replace(keys, "default_args", keyed("allOf", []any{definition("default-args")}))
	return keys
}

func ownKeys[T any](plain registry.Schemer) *dag.Object {
	return plain.Properties(registry.KeysOf[T]())
}

func definition(path string) *dag.Object { return keyed("$ref", "#/definitions/"+path) }

func property(keys *dag.Object, name string) *dag.Object {
	schema, _ := keys.Get(name)
	return schema.(*dag.Object)
}

// replace gives a key another schema, and keeps what is said about it.
func replace(keys *dag.Object, name string, schema *dag.Object) {
	for _, keyword := range []string{"description", "default"} {
		if value, has := property(keys, name).Get(keyword); has {
			schema.Set(keyword, value)
		}
	}
	keys.Set(name, schema)
}

func appendTo(lists *dag.Object, name string, item any) {
	list, _ := lists.Get(name)
	items, _ := list.([]any)
	lists.Set(name, append(items, item))
}
