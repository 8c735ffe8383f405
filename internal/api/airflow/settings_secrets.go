package airflow

import (
	"slices"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

// redacted returns an object with *** for whatever its keys, or the masker,
// show to be secret. Keys stay, so that the object can be sent back.
func (res *resources) redacted(fields *dag.Object) *dag.Object {
	redacted := connection.Connection{Extra: fields}.Redacted().Extra
	return model.Transform(redacted, res.workspace.Masker.Value).(*dag.Object)
}

func valueAt(fields *dag.Object, key string) any {
	value, _ := fields.Get(key)
	return value
}

func textAt(fields *dag.Object, key string) string {
	text, _ := valueAt(fields, key).(string)
	return text
}

// asText gives a string as it is, and any other value as JSON.
func asText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return string(dag.AppendJSON(nil, value))
}

// objectIn gives the object that a value is or encodes, or nil.
func objectIn(value any) *dag.Object {
	if text, isText := value.(string); isText {
		value, _ = dag.ParseJSON([]byte(text)) // Other text holds no object.
	}
	fields, _ := value.(*dag.Object)
	return fields
}

// withSecrets returns what a client sent, with the actual value wherever that
// is just what the client was shown. It refuses a *** that stands for nothing.
func withSecrets(location string, sent, shown, actual any) (any, error) {
	text := asText(sent)
	if !strings.Contains(text, secret.Hidden) {
		return sent, nil
	} else if text == asText(shown) {
		return actual, nil
	}
	fields := objectIn(sent)
	if fields == nil {
		partlyHidden := shown != secret.Hidden && asText(shown) != asText(actual)
		typedBeside := shown == secret.Hidden && (strings.HasPrefix(text, secret.Hidden) || strings.HasSuffix(text, secret.Hidden))
		if text == secret.Hidden || partlyHidden || typedBeside {
			return nil, route.Unprocessable(location, "*** keeps a secret only in a value that is sent back unchanged; give the secret itself")
		}
		return sent, nil
	}
	restored, shownFields, actualFields := &dag.Object{}, objectIn(shown), objectIn(actual)
	for key, item := range fields.All() {
		value, err := withSecrets(location+"."+key, item, valueAt(shownFields, key), valueAt(actualFields, key))
		if err != nil {
			return nil, err
		}
		restored.Set(key, value)
	}
	if _, isText := sent.(string); isText {
		return asText(restored), nil
	}
	return restored, nil
}

// destination lists whatever decides where a connection sends its secrets.
func destination(c connection.Connection) []string {
	parts := []string{c.Type, c.Host, asText(int64(c.Port))}
	switch c.Type {
	case "http", "https": // The schema is the URL's scheme.
		parts = append(parts, c.Schema)
	case "wasb", "adls": // The login is the account, which is part of the host.
		parts = append(parts, c.Login)
	}
	return append(parts, addressesIn(c.Extra)...)
}

func addressesIn(extra *dag.Object) (addresses []string) {
	words := []string{
		"host", "port", "addr", "endpoint", "url", "uri", "dsn", "connection", "server", "service", "domain", "proxy", "proxies",
		"account_name", "ssl", "tls", "verify",
	}
	for key, value := range extra.All() {
		names := func(word string) bool { return strings.Contains(strings.ToLower(key), word) }
		if text := asText(value); slices.ContainsFunc(words, names) || strings.Contains(text, "://") {
			addresses = append(addresses, key+"="+text)
		} else {
			addresses = append(addresses, addressesIn(objectIn(value))...)
		}
	}
	slices.Sort(addresses)
	return addresses
}
