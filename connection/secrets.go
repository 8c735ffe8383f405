package connection

import "github.com/pintail-data/pintail/internal/lib/redact"

// Secrets returns the password, the extras with sensitive names at any depth,
// and the tokens inside connection strings in any field.
func (c Connection) Secrets() []string {
	var r redact.Redactor
	c.redactedBy(&r)
	return r.Secrets()
}

// Redacted returns the connection with *** in place of its secrets.
func (c Connection) Redacted() Connection { return c.redactedBy(&redact.Redactor{}) }

func (c Connection) redactedBy(r *redact.Redactor) Connection {
	for name, text := range c.texts() {
		*text = textOf(r.Value(name, *text))
	}
	c.Extra = r.Object(c.Extra)
	return c
}

// secretsOfDefinition returns the secrets in a connection's text, both as they
// are written there and as they are meant.
func secretsOfDefinition(id, text string) []string {
	var r redact.Redactor
	if c, err := Parse(id, text); err == nil {
		c.redactedBy(&r)
	} else {
		r.BrokenURI(text)
	}
	r.Text(text)
	return r.Secrets()
}
