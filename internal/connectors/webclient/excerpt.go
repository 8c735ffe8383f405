package webclient

import (
	"net/http"
	"strings"

	"github.com/pintail-data/pintail/internal/lib/excerpt"
	"github.com/pintail-data/pintail/internal/lib/redact"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// KeptBytes is how much of a body to keep for Excerpt. It is far more than is shown, so that a secret is whole when it is masked.
const KeptBytes = 64 << 10

// Excerpt returns the start of a response to the request, on one line. It masks before it cuts.
func (c *Client) Excerpt(request Request, body []byte) string {
	const shown = 500
	text := string(body[:min(len(body), KeptBytes)])
	if request.Mask != nil {
		text = request.Mask(text)
	}
	var sent secret.Masker
	sent.Add(c.secrets...)
	sent.Add(redact.SecretsOf("", request.URL.String())...)
	for _, header := range []http.Header{c.header, request.Header} {
		for name := range header {
			sent.Add(redact.SecretsOf(name, header.Get(name))...)
		}
	}
	text = excerpt.Of(sent.Mask(text), shown)
	return strings.Join(strings.FieldsFunc(text, func(char rune) bool { return char <= ' ' }), " ")
}
