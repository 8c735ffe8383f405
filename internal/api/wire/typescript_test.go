package wire

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pintail-data/pintail/dag"
)

var update = flag.Bool("update", false, "write the web UI's types")

const typeScriptFile = "../../../web/src/api/wire.ts"

// uiTypes are the replies that the web UI reads. The types within them follow.
var uiTypes = []any{
	DagOverviews{}, DagDefinition{}, DagSource{}, DagProblem{}, Run{}, TaskRun{}, Task{}, ItemPage{}, History{}, ServerEvent{},
	BackfillDates{}, BackfillProgress{}, LineagePage{}, FleetResponse{}, MemberResponse{}, TableList{}, TableGraph{},
}

func TestTypeScriptIsFresh(t *testing.T) {
	g := &generator{seen: map[reflect.Type]bool{}}
	g.text.WriteString("// Code generated from internal/api/wire by go generate. DO NOT EDIT.\n\n")
	g.text.WriteString(`import type { RunState, State } from "./states";

export type Reference = { type: "table"; conn_id: string; name: string; rows: number } | { type: "path"; url: string };
`)
	for _, value := range uiTypes {
		g.typeOf(reflect.TypeOf(value))
	}
	for i := 0; i < len(g.queue); i++ {
		g.declare(g.queue[i])
	}
	if *update {
		if err := os.WriteFile(typeScriptFile, []byte(g.text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if found, err := os.ReadFile(typeScriptFile); err != nil || string(found) != g.text.String() {
		t.Errorf("%s is out of date (%v); run go generate ./internal/api/wire", typeScriptFile, err)
	}
}

// A generator writes an interface for each struct that it meets.
type generator struct {
	text  strings.Builder
	seen  map[reflect.Type]bool
	queue []reflect.Type
}

func (g *generator) declare(t reflect.Type) {
	fmt.Fprintf(&g.text, "\nexport interface %s {\n", t.Name())
	var leftOut []int // The index of the last field with the tag ts:"-", whose own fields are left out too.
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Tag.Get("ts") == "-" {
			leftOut = field.Index
		}
		if field.Anonymous || name == "-" || leftOut != nil && slices.Equal(leftOut, field.Index[:min(len(leftOut), len(field.Index))]) {
			continue
		}
		if doc := field.Tag.Get("doc"); doc != "" {
			fmt.Fprintf(&g.text, "  /** %s */\n", doc)
		}
		if options != "" {
			name += "?"
			if field.Type.Kind() == reflect.Pointer {
				field.Type = field.Type.Elem() // It is absent, and never null.
			}
		}
		fmt.Fprintf(&g.text, "  %s: %s;\n", name, g.typeOfField(field))
	}
	g.text.WriteString("}\n")
}

func (g *generator) typeOfField(field reflect.StructField) string {
	if given := field.Tag.Get("ts"); given != "" {
		return given
	}
	if values := field.Tag.Get("enum"); values != "" {
		return `"` + strings.ReplaceAll(values, ",", `" | "`) + `"`
	}
	return g.typeOf(field.Type)
}

func (g *generator) typeOf(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[time.Time]():
		return "string"
	case reflect.TypeFor[Value]():
		return "unknown"
	case reflect.TypeFor[dag.State]():
		return "RunState"
	case reflect.TypeFor[StateCounts]():
		return `Partial<Record<NonNullable<State> | "none", number>>`
	}
	switch t.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Int, reflect.Int64, reflect.Float64:
		return "number"
	case reflect.Pointer:
		return g.typeOf(t.Elem()) + " | null"
	case reflect.Map:
		return "Record<string, " + g.typeOf(t.Elem()) + ">"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Pointer {
			return "(" + g.typeOf(t.Elem()) + ")[]"
		}
		return g.typeOf(t.Elem()) + "[]"
	case reflect.Struct:
		if !g.seen[t] {
			g.seen[t], g.queue = true, append(g.queue, t)
		}
		return t.Name()
	}
	panic("there is no TypeScript for " + t.String())
}
