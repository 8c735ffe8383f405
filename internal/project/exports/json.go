package exports

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	// Python writes these numbers, though JSON has none of them.
	stringOrNonFinite = regexp.MustCompile(jsonString + `|NaN|Infinity`)
	stringOrSpace     = regexp.MustCompile(`(` + jsonString + `)|\s+`)
)

// readJSON gives each string as its text, and any other value as it is spelt.
func readJSON(text string) (entries []Entry, _ error) {
	// Stand-ins of the same length, so that offsets hold for the true text.
	valid := stringOrNonFinite.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return strings.Repeat("1", len(token))
	})
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(valid), new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not valid JSON; a file in another format needs a name that ends in .yaml or .env",
			1+strings.Count(text[:syntax.Offset], "\n"))
	}
	decoder := json.NewDecoder(strings.NewReader(valid))
	if first, _ := decoder.Token(); first != json.Delim('{') { // The text is valid, so nothing below fails either.
		return nil, errNoMap
	}
	for line, counted := 1, int64(0); decoder.More(); {
		key, _ := decoder.Token()
		line += strings.Count(text[counted:decoder.InputOffset()], "\n")
		counted = decoder.InputOffset()
		var value json.RawMessage
		_ = decoder.Decode(&value)
		entry := Entry{Key: key.(string), Line: line, isObject: value[0] == '{'}
		if end := int(decoder.InputOffset()); value[0] == '"' {
			_ = json.Unmarshal(value, &entry.Text)
		} else {
			entry.Text = stringOrSpace.ReplaceAllString(text[end-len(value):end], "$1")
		}
		entries = append(entries, entry)
	}
	return entries, nil
}
