package yamldoc_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/yamldoc"
	"github.com/pintail-data/pintail/internal/model"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"[02134, 2026-01-01, yes, 1_000, 12:30, '1', !!str 2]":  `["02134","2026-01-01","yes","1_000","12:30","1","2"]`,
		"[0, -1, 0.5, 1e3, 0x1f, 0o17, ~, True, .inf]":          `[0,-1,0.5,1000.0,31,15,null,true,"Infinity"]`,
		"[123456789012345678901234567890]":                      `[123456789012345678901234567890]`,
		"a: |\r\n  x\r\n  y\r\n":                                `{"a":"x\ny\n"}`,
		"- &a {x: 1, y: 1}\n- {y: 2, <<: [*a, {x: 3, z: 3}]}\n": `[{"x":1,"y":1},{"y":2,"x":1,"z":3}]`,
		"---\na: 1\n---\n":                                      `{"a":1}`,
		"# nothing":                                             `null`,
	} {
		root, problems := yamldoc.Parse("f", text)
		if problems != nil {
			t.Errorf("%q: %v", text, problems)
		} else if got := string(dag.AppendJSON(nil, root.Value())); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestProblems(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x]\n")
	for i := 1; i < 80; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%d [*a%d, *a%[3]d]\n", i, i, i-1)
	}
	for text, want := range map[string]string{
		"a: {{ x }}":                       "1:4: a value that starts with a template",
		"a: {{ x }}/b":                     "1:4: a value that starts with a template",
		"a:\n- {% if x %}":                 "2:3: a value that starts with a template",
		"a: [x/{{ y }}]":                   "holds a template needs quotes",
		"a: echo b: c":                     `1:10: a value that holds ": "`,
		"a: 1\n  b: 2":                     "2:4: this line goes on",
		"a:\n\tb: 1":                       "2:1: YAML is indented with spaces",
		"a: @daily":                        `1:4: a value that starts with "@"`,
		"a: */5 * * * *":                   `1:4: a value that starts with "*"`,
		"a: [ -f x ] && y":                 "quote the whole value",
		"a: ! grep x":                      `drops a "!"`,
		"a: \"x\nb: 1":                     "1:4: this quote is never closed",
		`a: "C:\dir"`:                      "backslash",
		"a:\n  b: 1\n c: 2":                "3:2: this line does not line up",
		"a: [1\nb: 2":                      `1:4: this "[" is not closed`,
		"a: 1\nb\nc: 2":                    `2:1: expected "key: value"`,
		"a: 1\nb: \x01":                    "2:4: the file holds a character",
		"a: 1\nb: 1\na: 2":                 `3:1: duplicate key "a"; it is first given on line 1`,
		"a: &x [*x]":                       "inside its own anchor",
		"a: !include b":                    "tag !include",
		"<<: 1":                            "<< takes a map",
		"a: 1\n---\nb: 1":                  "3:1: a second YAML document",
		bomb.String():                      "aliases expand",
		strings.Repeat("- ", 600):          "nested more than",
		strings.Repeat("[", 100_000):       "nested more than",
		strings.Repeat("- 1\n", 4_000_000): "too many values",
		"[" + strings.Repeat("1,", 8_000_000) + "]": "too many values",
		strings.Repeat("#", model.MaxFileBytes+1):   "16 MiB",
	} {
		if _, problems := yamldoc.Parse("f", text); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, problems, want)
		}
	}
}

func TestTemplatePositions(t *testing.T) {
	for _, c := range []struct {
		text, at string
		verbatim bool
	}{
		{"a: x", "f:1:4", false},
		{"a: 'x'", "f:1:5", false},
		{"a: &n \"x\"", "f:1:8", false},
		{"a: | # note\n\n    x\n", "f:2:5", true},
		{"a: |2\n    x\n", "f:2:3", true},
		{"a: >-\n  x\n  y\n", "f:2:3", false},
	} {
		root, _ := yamldoc.Parse("f", c.text)
		if got := root.Get("a").Template(); got.At.String() != c.at || got.Verbatim != c.verbatim {
			t.Errorf("%q: got %+v", c.text, got)
		}
	}
}

func TestDecode(t *testing.T) {
	for _, data := range []string{"é\r\n", "\xef\xbb\xbfé\n", "\xff\xfe\xe9\x00\r\x00\n\x00"} {
		if got, err := yamldoc.Decode("f", []byte(data)); got != "é\n" || err != nil {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
	if _, err := yamldoc.Decode("f", []byte("a\nb\xe9 ")); err == nil || !strings.Contains(err.Error(), "f:2:2: the text is not UTF-8") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a: &x {b: [1, 0x2, '3']}\nc:\n  <<: *x\n  d: |\n    {{ e }}\n")
	f.Fuzz(func(t *testing.T, text string) {
		root, problems := yamldoc.Parse("f", text)
		if root == nil && len(problems) == 0 {
			t.Fatal("neither a node nor a problem")
		}
		if root != nil {
			if _, err := dag.ParseJSON(dag.AppendJSON(nil, root.Value())); err != nil {
				t.Fatal(err)
			}
		}
	})
}
