package sqlbuild

import "fmt"

// BlobText writes bytes as the text that DuckDB casts back to them.
func BlobText(blob string) string {
	var text []byte
	for _, b := range []byte(blob) {
		if b < ' ' || b > '~' || b == '\\' || b == '\'' || b == '"' {
			text = fmt.Appendf(text, `\x%02X`, b)
		} else {
			text = append(text, b)
		}
	}
	return string(text)
}
