package tasklog

import (
	"bytes"
	"context"
	"unicode"
	"unicode/utf8"
)

const (
	searchBytes = 1 << 20
	// maxMatches bounds one answer, so that a search for a common word is quick too.
	maxMatches = 1000
)

// Matches are the lines that have some text.
type Matches struct {
	Offsets []int64 `json:"offsets" doc:"Where each line starts. In a very long line, a place shortly before the match."`
	Next    int64   `json:"next,omitempty" doc:"Where to search from for more, if there are more."`
}

// Search finds the lines from an offset on that have the text, in any case.
func (r Reader) Search(ctx context.Context, wanted string, from int64) (Matches, error) {
	const lead = maxLineBytes / 2
	needle := fold(bytes.ToValidUTF8([]byte(wanted), []byte("\uFFFD"))) // So that it cannot match secret.Blot.
	found := Matches{Offsets: []int64{}}
	for from < r.Size() && len(needle) > 0 {
		if ctx.Err() != nil {
			return found, context.Cause(ctx)
		}
		start := max(from-lead, 0)
		text, err := r.readRange(start, from+searchBytes+int64(len(needle)+lead))
		if err != nil {
			return found, err
		}
		fold(text)
		at := int(from - start)
		for end := min(at+searchBytes, len(text)); at < end; {
			next := bytes.Index(text[at:], needle)
			if next < 0 || at+next >= end {
				at = end
				break
			}
			if at += next; len(found.Offsets) == maxMatches {
				found.Next = start + int64(at)
				return found, nil
			}
			line := characterStart(text, max(at-lead, 0))
			line += bytes.LastIndexByte(text[line:at], '\n') + 1
			found.Offsets = append(found.Offsets, start+int64(line))
			rest, _, _ := bytes.Cut(text[at:min(at+lead, len(text))], []byte("\n"))
			at += len(rest) + 1
		}
		from = start + int64(at)
	}
	return found, nil
}

// fold lowers the case of text in place, except for letters whose length would change.
func fold(text []byte) []byte {
	for at := 0; at < len(text); at++ {
		if b := text[at]; b >= utf8.RuneSelf {
			letter, size := utf8.DecodeRune(text[at:])
			if lower := unicode.ToLower(letter); utf8.RuneLen(lower) == size {
				utf8.EncodeRune(text[at:], lower)
			}
			at += size - 1
		} else if 'A' <= b && b <= 'Z' {
			text[at] = b | 0x20
		}
	}
	return text
}
