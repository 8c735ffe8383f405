package secret

import (
	"bytes"
	"encoding/binary"
)

const (
	// Needles shorter than this would match by chance inside other words.
	shortestInWord = 4

	// A long needle has a gram that starts at a multiple of the stride wherever
	// it stands in a text, so the rest of the text need not be looked at.
	gramBytes    = 4
	stride       = 8
	shortestLong = stride + gramBytes - 1
	filterBits   = 16
)

// needles is a set of byte strings to search for. The time that a search takes
// does not grow with the number of long ones.
type needles struct {
	all, short [][]byte
	grams      map[uint32][]placedGram
	// filter has the hash of each key of grams, to spare most look-ups.
	filter *[1 << filterBits]bool
}

type placedGram struct {
	needle []byte
	offset int
}

func hashGram(gram uint32) uint32 { return gram * 2654435761 >> (32 - filterBits) }

func (n *needles) add(text string) {
	needle := []byte(text)
	n.all = append(n.all, needle)
	if len(needle) < shortestLong {
		n.short = append(n.short, needle)
		return
	}
	if n.grams == nil {
		n.grams, n.filter = map[uint32][]placedGram{}, new([1 << filterBits]bool)
	}
	for offset := range stride {
		gram := binary.LittleEndian.Uint32(needle[offset:])
		n.grams[gram] = append(n.grams[gram], placedGram{needle, offset})
		n.filter[hashGram(gram)] = true
	}
}

// find appends each offset where a needle stands, overlapping ones included.
func (n *needles) find(text []byte, spans []span) []span {
	for _, needle := range n.short {
		for start := range indexes(text, needle) {
			found := span{start, start + len(needle)}
			if len(needle) >= shortestInWord || isWholeWord(text, found) {
				spans = append(spans, found)
			}
		}
	}
	filter := n.filter
	if filter == nil {
		return spans
	}
	for at := 0; at+gramBytes <= len(text); at += stride {
		gram := binary.LittleEndian.Uint32(text[at : at+gramBytes])
		if !filter[hashGram(gram)] {
			continue
		}
		for _, placed := range n.grams[gram] {
			if start := at - placed.offset; start >= 0 && bytes.HasPrefix(text[start:], placed.needle) {
				spans = append(spans, span{start, start + len(placed.needle)})
			}
		}
	}
	return spans
}

// settled returns the first offset from which more text could complete a needle.
func (n *needles) settled(text []byte) int {
	settled := len(text)
	for _, needle := range n.all {
		undecided := len(needle) - 1
		if len(needle) < shortestInWord {
			undecided++ // The next byte says whether it is a whole word.
		}
		tail := text[max(len(text)-undecided, 0):]
		for start := range indexes(tail, needle[:1]) {
			if bytes.HasPrefix(needle, tail[start:]) {
				settled = min(settled, len(text)-len(tail)+start)
				break
			}
		}
	}
	return settled
}

// indexes yields each offset where needle starts in text.
func indexes(text, needle []byte) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for from := 0; ; {
			at := bytes.Index(text[from:], needle)
			if at < 0 || !yield(from+at) {
				return
			}
			from += at + 1
		}
	}
}

func isWholeWord(text []byte, found span) bool {
	return (found.start == 0 || !isWordByte(text[found.start-1])) &&
		(found.end == len(text) || !isWordByte(text[found.end]))
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
