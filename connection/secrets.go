package connection

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

// Secrets returns the password, the extras with sensitive names at any depth,
// and the tokens inside connection strings in any field.
func (c Connection) Secrets() []string {
	var r redactor
	r.connection(c)
	return r.secrets()
}

// Redacted returns the connection with *** in place of its secrets.
func (c Connection) Redacted() Connection {
	return new(redactor).connection(c)
}

// SecretsOf returns the secrets in a named value, such as a variable or a
// param: all of it if the name is sensitive, and otherwise whatever stands
// under a sensitive key or inside a connection string.
func SecretsOf(name string, value any) []string {
	var r redactor
	r.value(name, value)
	return r.secrets()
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

// isSensitive reports whether a name suggests that its value is a secret.
func isSensitive(name string) bool {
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

// A redactor copies values without their secrets, and notes what it took out.
type redactor struct {
	found []string
}

func (r *redactor) secrets() []string {
	slices.Sort(r.found)
	return slices.Compact(r.found)
}

func (r *redactor) connection(c Connection) Connection {
	for name, text := range c.texts() {
		*text = textOf(r.value(name, *text))
	}
	c.Extra = r.object(c.Extra)
	return c
}

func (r *redactor) value(name string, value any) any {
	if _, isFlag := value.(bool); isFlag || value == nil || value == "" {
		return value
	}
	if isSensitive(name) {
		r.whole(value)
		return secret.Hidden
	}
	switch value := value.(type) {
	case string:
		return r.text(value)
	case dag.Path:
		return dag.Path{URL: r.text(value.URL)}
	case *dag.Object:
		return r.object(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = r.value(name, item)
		}
		return list
	}
	return value
}

func (r *redactor) object(object *dag.Object) *dag.Object {
	redacted := &dag.Object{}
	for key, item := range object.All() {
		redacted.Set(key, r.value(key, item))
	}
	return redacted
}

// whole notes a value that is all secret, and the parts of it that may be
// printed by themselves.
func (r *redactor) whole(value any) {
	const shortestPart = 4
	text := textOf(value)
	r.found = append(r.found, text)
	r.text(text)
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

// text redacts JSON text or a connection string.
func (r *redactor) text(text string) string {
	if value, isNested := nested(text); isNested {
		before := len(r.found)
		if redacted := r.value("", value); len(r.found) > before {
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

func (r *redactor) matches(pattern *regexp.Regexp, text string) string {
	var redacted strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		found := strings.Trim(text[match[2]:match[3]], `'"`)
		r.found = append(r.found, found, unescape(found))
		redacted.WriteString(text[done:match[2]] + secret.Hidden)
		done = match[3]
	}
	return redacted.String() + text[done:]
}

// nested returns the object or list that text spells in JSON, if it does.
func nested(text string) (any, bool) {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil, false
	}
	value, err := dag.ParseJSON([]byte(text))
	return value, err == nil
}

// secretsOfDefinition returns the secrets in a connection's text, both as they
// are written there and as they are meant. Text that does not parse is all secret.
func secretsOfDefinition(id, text string) []string {
	var r redactor
	if c, err := Parse(id, text); err == nil {
		r.connection(c)
	} else {
		r.found = append(r.found, text)
		r.matches(passwordInBrokenURI(), text)
	}
	r.text(text)
	return r.secrets()
}
