package secret

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

const (
	// lookBehind bounds the text before a secret that can mark it as one.
	lookBehind = 512
	// longestUnknown bounds a secret that is known only by where it stands.
	longestUnknown = 16 << 10

	spaces = " \t\r\n\x00"
)

var motherDuckQuery = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(md|motherduck):\S{0,200}[?&]$`)
})

// findInStrings finds secrets by their context alone, as in a connection string.
// It also returns where one starts that more text could lengthen or confirm.
func findInStrings(text []byte) (spans []span, settled int) {
	settled = len(text)
	note := func(found span, open bool) {
		if found.end > found.start {
			spans = append(spans, found)
		}
		if open {
			settled = min(settled, found.start)
		}
	}
	for at := range indexes(text, []byte("=")) {
		if namesToken(text[:at]) {
			note(tokenAt(text, at+1))
		}
	}
	for at := range indexes(text, []byte("://")) {
		note(passwordAt(text, at+len("://")))
	}
	for at := range indexes(text, []byte("_token")) {
		if hasSuffixFold(text[:at], "access") || hasSuffixFold(text[:at], "refresh") {
			note(fieldAt(text, at+len("_token")))
		}
	}
	return spans, settled
}

var fieldOpening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^["'] ?: ?["']`) })

// fieldAt reads the quoted value after a key, as JSON and Python print it. A
// script's result is in its log before it is known to be one.
func fieldAt(text []byte, keyEnd int) (found span, open bool) {
	opening := fieldOpening().Find(text[keyEnd:])
	if opening == nil {
		return span{}, false
	}
	start := keyEnd + len(opening)
	end := endOfRun(text, start, longestUnknown, spaces+`"'{$<`)
	return span{start, end}, end == len(text)
}

// namesToken reports whether text ends with the name of a MotherDuck token.
func namesToken(text []byte) bool {
	if !hasSuffixFold(text, "token") {
		return false
	}
	text = text[max(len(text)-lookBehind/2, 0) : len(text)-len("token")]
	inQuery := hasSuffixFold(text, "?") || hasSuffixFold(text, "&")
	return hasSuffixFold(text, "motherduck_") || inQuery && motherDuckQuery().Match(text)
}

func hasSuffixFold(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(string(text[len(text)-len(suffix):]), suffix)
}

func tokenAt(text []byte, start int) (found span, open bool) {
	if start < len(text) && (text[start] == '\'' || text[start] == '"') {
		start++
	}
	end := endOfRun(text, start, longestUnknown, spaces+"&;,'\"`\\()<>")
	return span{start, end}, end == len(text)
}

// passwordAt reads the password of user:password@host.
func passwordAt(text []byte, user int) (found span, open bool) {
	colon := endOfRun(text, user, lookBehind/2, spaces+`:/?#["<>`)
	if colon == len(text) || text[colon] != ':' {
		return span{}, false
	}
	start := colon + 1
	end := endOfRun(text, start, longestUnknown, spaces+`/?#"<>`)
	return span{start, start + bytes.LastIndexByte(text[start:end], '@')}, end == len(text)
}

// endOfRun returns the offset of the first of stops from start on, going no
// further than limit bytes.
func endOfRun(text []byte, start, limit int, stops string) int {
	run := text[start:min(start+limit, len(text))]
	if at := bytes.IndexAny(run, stops); at >= 0 {
		return start + at
	}
	return start + len(run)
}
