package excerpt

import "testing"

func TestWordsAreNeverCut(t *testing.T) {
	for text, want := range map[string]string{
		"short":                       "short",
		"exactly 20 bytes ..!":        "exactly 20 bytes ..!",
		"bad key sk-0123456789abcdef": "bad key …",
		`{"key":"sk-0123456789abcd"}`: `{"key":"…`,
		"sk-0123456789abcdefghijklmn": "…",
		"caf\xe9":                     "caf?",
	} {
		if got := Of(text, 20); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
