// Package excerpt shortens text for a message.
package excerpt

import "strings"

// separators end a word. None is usual in a key or a token.
const separators = " \t\r\n\"',;<>{}[]"

// Of returns text, or as many of its first words as fit in most bytes and an
// ellipsis. It never cuts a word, because part of a secret would not be masked.
// A caller that can mask the text does so first, as a secret may have several words.
func Of(text string, most int) string {
	if len(text) > most {
		text = text[:strings.LastIndexAny(text[:most], separators)+1] + "…"
	}
	return strings.ToValidUTF8(text, "?")
}
