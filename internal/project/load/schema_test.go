package load_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/internal/project/load"
)

// doubled gives a param whose every level refers twice to the next.
func doubled(keyword string, levels int, last, more string) string {
	text := "params:\n  a:\n    type: [integer, 'null']\n" + more + "    $ref: '#/$defs/d0'\n    $defs:\n"
	for i := range levels {
		text += fmt.Sprintf("      d%d: {%s: [{$ref: '#/$defs/d%d'}, {$ref: '#/$defs/d%[3]d'}]}\n", i, keyword, i+1)
	}
	return text + fmt.Sprintf("      d%d: %s", levels, last) + oneTask
}

func TestASchemaThatCouldNeverBeCheckedIsRefused(t *testing.T) {
	for _, text := range []string{
		doubled("allOf", 40, "{type: integer}", "    default: 1\n"),
		doubled("anyOf", 40, "{type: string}", "    default: 1\n"),
		doubled("oneOf", 40, "false", ""),
		doubled("allOf", 40, "true", "    $schema: 'http://json-schema.org/draft-07/schema#'\n"),
	} {
		if _, err := project(t, nil).Source(source(text)); !strings.Contains(fmt.Sprint(err), `2:3: param "a": its schema takes over 100,000 steps`) {
			t.Errorf("got %.200v for:\n%.200s", err, text)
		}
	}
	d := mustLoad(t, doubled("allOf", 8, "{minimum: 3}", "    default: 5\n"))
	if _, err := load.Params(d, []string{"a=2"}); fmt.Sprint(err) != `param "a": minimum: got 2, want 3` {
		t.Errorf("got %v", err)
	}
}

func TestAValueThatMakesASchemaDoubleIsRefused(t *testing.T) {
	d := mustLoad(t, "params: {a: {type: array, default: [], allOf: [{items: {$ref: '#'}}, {items: {$ref: '#'}}]}}"+oneTask)
	if _, err := load.Params(d, []string{"a=" + strings.Repeat("[", 60) + strings.Repeat("]", 60)}); !strings.Contains(fmt.Sprint(err), "steps") {
		t.Errorf("got %v", err)
	}
	if _, err := load.Params(d, []string{"a=[" + strings.Repeat("[],", 100_000) + "[]]"}); err != nil {
		t.Errorf("a long list was refused: %v", err)
	}
}
