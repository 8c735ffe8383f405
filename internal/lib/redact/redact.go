// Package redact finds the secrets in values by their names and shapes, such as
// a password key or a token in a connection string.
package redact

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

// SecretsOf returns the secrets in a named value, such as a variable or a
// param: all of it if the name is sensitive, and otherwise whatever stands
// under a sensitive key or inside a connection string.
func SecretsOf(name string, value any) []string {
	var r Redactor
	r.Value(name, value)
	return r.Secrets()
}

// harmlessWords name or count secrets, and are not secret themselves.
var harmlessWords = strings.NewReplacer("secretname", "", "maxtokens", "", "tokenuri", "", "tokenurl", "", "tokenizer", "")

var sensitiveWords = []string{
	"password", "passwd", "passphrase", "secret", "token", "authorization", "cookie",
	"apikey", "privatekey", "accountkey", "sharedaccesskey", "encryptionkey", "subscriptionkey",
	"keyfiledict", "serviceaccount", "connectionstring",
}

// plainName takes the case and the separators out of a name.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-. ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// IsSensitive reports whether a name suggests that its value is a secret.
func IsSensitive(name string) bool {
	name = harmlessWords.Replace(plainName(name))
	return slices.ContainsFunc(sensitiveWords, func(word string) bool { return strings.Contains(name, word) })
}

// Each of these patterns has a secret as its only group.
var (
	passwordInURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^\s/:?#"\[]*:([^\s/?#"]+)@`)
	})
	secretInPair = sync.OnceValue(func() *regexp.Regexp {
		const name = `token|password|passwd|passphrase|secret|signature|(?:api|account|access|private|secret)[_-]?key|\bsig|;pwd|[?&]key`
		return regexp.MustCompile(`(?i)(?:` + name + `) *= *('[^']+'|"[^"]+"|[^\s&;'"]+)`)
	})
	// In text that does not parse, a password may hold any character.
	passwordInBrokenURI = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)://[^/:]*:(.+)@`)
	})
)

// A Redactor copies values without their secrets, and notes what it took out.
type Redactor struct {
	found []string
}

// Secrets lists what has been taken out so far.
func (r *Redactor) Secrets() []string {
	slices.Sort(r.found)
	return slices.Compact(r.found)
}

// Value redacts a value that stands under a name.
func (r *Redactor) Value(name string, value any) any {
	if _, isFlag := value.(bool); isFlag || value == nil || value == "" {
		return value
	}
	if IsSensitive(name) {
		r.whole(value)
		return secret.Hidden
	}
	switch value := value.(type) {
	case string:
		return r.Text(value)
	case dag.Path:
		return dag.Path{URL: r.Text(value.URL)}
	case *dag.Object:
		return r.Object(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = r.Value(name, item)
		}
		return list
	}
	return value
}

// Object redacts each field by its key.
func (r *Redactor) Object(object *dag.Object) *dag.Object {
	redacted := &dag.Object{}
	for key, item := range object.All() {
		redacted.Set(key, r.Value(key, item))
	}
	return redacted
}

// whole notes a value that is all secret, and the parts of it that may be
// printed by themselves.
func (r *Redactor) whole(value any) {
	const shortestPart = 4
	text := textOf(value)
	r.found = append(r.found, text)
	r.Text(text)
	if scheme, credential, found := strings.Cut(text, " "); found && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		r.found = append(r.found, credential)
	}
	if parts, isNested := nested(text); isNested {
		for _, part := range model.Leaves[string](parts) {
			if len(part) >= shortestPart {
				r.whole(part)
			}
		}
	}
}

// Text redacts JSON text or a connection string.
func (r *Redactor) Text(text string) string {
	if value, isNested := nested(text); isNested {
		before := len(r.found)
		if redacted := r.Value("", value); len(r.found) > before {
			return textOf(redacted)
		}
		return text
	}
	if strings.Contains(text, "@") {
		text = r.matches(passwordInURL(), text)
	}
	if strings.Contains(text, "=") {
		text = r.matches(secretInPair(), text)
	}
	return text
}

func (r *Redactor) matches(pattern *regexp.Regexp, text string) string {
	var redacted strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		found := strings.Trim(text[match[2]:match[3]], `'"`)
		r.found = append(r.found, found, Unescape(found))
		redacted.WriteString(text[done:match[2]] + secret.Hidden)
		done = match[3]
	}
	return redacted.String() + text[done:]
}

// nested returns the object or list that text holds as JSON, if it does.
func nested(text string) (any, bool) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil, false
	}
	value, err := dag.ParseJSON([]byte(text))
	return value, err == nil
}

// BrokenURI notes the secrets in a connection's text that does not parse, which is all secret.
func (r *Redactor) BrokenURI(text string) {
	r.found = append(r.found, text)
	r.matches(passwordInBrokenURI(), text)
}

func textOf(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return string(dag.AppendJSON(nil, value))
}

// Unescape decodes percent escapes, and leaves a stray % as it is.
func Unescape(text string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+2 < len(text) {
			if decoded, err := hex.AppendDecode(out, []byte(text[i+1:i+3])); err == nil {
				out, i = decoded, i+2
				continue
			}
		}
		out = append(out, text[i])
	}
	return string([]rune(string(out))) // Each invalid byte becomes U+FFFD.
}
