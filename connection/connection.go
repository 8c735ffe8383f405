// Package connection reads Airflow's connections and variables, looks them up
// in order, and knows which parts of them are secret.
package connection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/connstate"
)

// A Connection says how to reach a database or a service.
//
// Its fields are what the user wrote, and are the ones to connect with. Where
// Airflow would report something else, such as a host in lower case, Fields
// does too.
type Connection struct {
	ID, Type                      string
	Host, Login, Password, Schema string
	Port                          int
	Extra                         *dag.Object
	Description                   string

	// given names the fields that are "" or 0, rather than null, when empty.
	given []string
	// foldedHost is Host as Airflow reports it.
	foldedHost string
	// numeric names the extras, such as 1.10, that Airflow reports as numbers,
	// and that Extra keeps as text because a number would be spelt differently.
	numeric []string
	state   *connstate.State
}

// Parse reads a connection from a URI or from JSON, as Airflow does. Its
// errors never repeat the text, which may hold a secret.
func Parse(id, text string) (Connection, error) {
	c := Connection{ID: id, Extra: &dag.Object{}}
	read := c.readURI
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") {
		read = c.readJSON
	}
	if err := read(text); err != nil {
		return Connection{}, fmt.Errorf("connection %q: %w", id, err)
	}
	return c, nil
}

// Fields returns the connection as Airflow reports it, secrets included.
func (c Connection) Fields() *dag.Object {
	if strings.EqualFold(c.foldedHost, c.Host) {
		c.Host = c.foldedHost
	}
	extra := &dag.Object{}
	for key, value := range c.Extra.All() {
		if text, isText := value.(string); isText && slices.Contains(c.numeric, key) {
			value = decodeOrKeep(text)
		}
		extra.Set(key, value)
	}
	c.Extra = extra
	return c.written()
}

// JSON returns the text to store a connection as. Unlike Fields, it keeps the
// case of a host and the spelling of every extra.
func (c Connection) JSON() string {
	return string(dag.AppendJSON(nil, c.written()))
}

func (c Connection) written() *dag.Object {
	fields := new(dag.Object).Set("conn_id", c.ID)
	set := func(name string, value any) {
		if (value == "" || value == int64(0)) && !slices.Contains(c.given, name) {
			value = nil
		}
		fields.Set(name, value)
	}
	set("conn_type", c.Type)
	set("description", c.Description)
	set("host", c.Host)
	set("login", c.Login)
	set("password", c.Password)
	set("schema", c.Schema)
	set("port", int64(c.Port))
	return fields.Set("extra", c.Extra)
}

// texts returns the text fields by Airflow's names.
func (c *Connection) texts() map[string]*string {
	return map[string]*string{
		"conn_type": &c.Type, "description": &c.Description,
		"host": &c.Host, "login": &c.Login, "password": &c.Password, "schema": &c.Schema,
	}
}

func normalType(name string) string {
	if name == "postgresql" {
		return "postgres"
	}
	return strings.ReplaceAll(name, "-", "_")
}

// decodeOrKeep returns the value that text spells in JSON, or else the text.
func decodeOrKeep(text string) any {
	if value, err := dag.ParseJSON([]byte(text)); err == nil {
		return value
	}
	return text
}

// textOf returns a string as it is, and any other value as JSON.
func textOf(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return string(dag.AppendJSON(nil, value))
}
