package secret

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/pintail-data/pintail/dag"
)

// shortestLine is the least that one line of a longer secret must have to be
// hidden by itself. Shorter ones are mostly punctuation.
const shortestLine = 8

// formsOf lists the ways in which a secret may be written on its way out.
func formsOf(secret string) []string {
	secret = strings.TrimSpace(secret)
	if secret == "" || secret == Hidden {
		return nil
	}
	forms := encodings(secret)
	if strings.Contains(secret, "\n") {
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func encodings(secret string) []string {
	inJSON := unquote(string(dag.AppendJSON(nil, secret)))
	inHTMLSafeJSON, _ := json.Marshal(secret) // Every string marshals.
	inQuery := url.QueryEscape(secret)
	inURL := strings.ReplaceAll(inQuery, "+", "%20")
	inPython := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(secret)
	return []string{
		secret,
		inQuery, inURL, strings.ReplaceAll(inURL, "%2F", "/"),
		url.PathEscape(secret), url.UserPassword("", secret).String()[1:],
		inJSON, escapeNonASCII(inJSON), unquote(string(inHTMLSafeJSON)),
		strings.ReplaceAll(escapeNonASCII(unquote(string(inHTMLSafeJSON))), "'", `\u0027`), // Jinja's tojson
		unquote(strconv.Quote(secret)),
		inPython, strings.ReplaceAll(inPython, "'", `\'`),
		strings.ReplaceAll(secret, "'", "''"), strings.ReplaceAll(secret, `"`, `""`),
		strings.ReplaceAll(secret, "'", `'\''`), strings.ReplaceAll(secret, "'", `'"'"'`),
		backslashed(secret, "\\$`\""), backslashed(secret, "\\$`"), backslashed(secret, `\'`),
		backslashed(secret, " !\"$&'()*,;<>?[\\]^`{|}"), // printf %q
	}
}

func unquote(quoted string) string { return quoted[1 : len(quoted)-1] }

func backslashed(text, special string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if strings.IndexByte(special, b) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(b)
	}
	return out.String()
}

// escapeNonASCII writes JSON text as Python does.
func escapeNonASCII(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x80 {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
