package connection

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// FieldNames lists the keys that define a connection in JSON.
func FieldNames() []string {
	return []string{"conn_type", "description", "host", "login", "password", "schema", "port", "extra", "uri"}
}

func (c *Connection) readJSON(text string) error {
	value, err := dag.ParseJSON([]byte(text))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("its JSON is not valid at byte %d", syntax.Offset)
	}
	fields, isObject := value.(*dag.Object)
	if err != nil || !isObject {
		return errors.New("its JSON is not valid")
	}
	for name, value := range fields.All() {
		if err := c.readField(name, value); err != nil {
			return err
		}
	}
	c.Type = normalType(c.Type)
	uri, _ := fields.Get("uri")
	if uri == nil || uri == "" {
		return nil
	}
	if c.Type+c.Host+c.Login+c.Password+c.Schema != "" || c.Port != 0 || c.Extra.Len() > 0 {
		return errors.New("it has both a uri and separate fields; keep one or the other")
	}
	return c.readURI(strings.TrimSpace(textOf(uri)))
}

func (c *Connection) readField(name string, value any) error {
	switch {
	case name == "conn_id":
		if !strings.EqualFold(textOf(value), c.ID) {
			return errors.New("its conn_id field names another connection; leave that field out")
		}
	case !slices.Contains(FieldNames(), name):
		return fmt.Errorf("unknown field %q%s", name, suggest.Hint(name, FieldNames()))
	case value == nil, name == "uri":
	case name == "port":
		return c.readPort(textOf(value))
	case name == "extra":
		return c.readExtra(textOf(value))
	default:
		return c.readText(name, value)
	}
	return nil
}

func (c *Connection) readText(name string, value any) error {
	switch value.(type) {
	case []any, *dag.Object:
		return fmt.Errorf("its %s must be text", name)
	}
	*c.texts()[name] = textOf(value)
	c.given = append(c.given, name)
	return nil
}

func (c *Connection) readPort(text string) error {
	if text == "" {
		return nil
	}
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil {
		return errors.New("its port is not a number from 0 to 65535")
	}
	c.Port = int(port)
	return nil
}

func (c *Connection) readExtra(text string) error {
	if text == "" {
		return nil
	}
	extra, isObject := decodeOrKeep(text).(*dag.Object)
	if !isObject {
		return errors.New("its extra is not a JSON object")
	}
	c.Extra = extra
	return nil
}
