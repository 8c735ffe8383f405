package workbook

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
)

// textInMemory is how many bytes of shared strings are kept out of the scratch file.
const textInMemory = 8 << 20

// sharedStrings are the texts that cells refer to by number, end to end.
type sharedStrings struct {
	ends []int64
	// first holds the texts that fit in memory, and rest the others.
	first  strings.Builder
	rest   *os.File
	folder string
}

func (t *sharedStrings) read(s *scanner) (err error) {
	var text []byte
	var end int64
	overflow := bufio.NewWriter(nil)
	for s.next() {
		if !s.at("si") {
			continue
		}
		text = s.appendRuns(text[:0])
		end += int64(len(text))
		t.ends = append(t.ends, end)
		if end <= textInMemory {
			t.first.Write(text)
			continue
		}
		if t.rest == nil {
			if err := os.MkdirAll(t.folder, 0o700); err != nil {
				return err
			}
			if t.rest, err = os.CreateTemp(t.folder, "strings"); err != nil {
				return err
			}
			overflow.Reset(t.rest)
		}
		_, _ = overflow.Write(text) // Flush reports the error.
	}
	return errors.Join(s.err(), overflow.Flush())
}

func (t *sharedStrings) get(number []byte) (string, error) {
	i, err := strconv.Atoi(string(number))
	if err != nil || i < 0 || i >= len(t.ends) {
		return "", fmt.Errorf("the workbook is damaged: it has no text number %.20q", number)
	}
	start, end := int64(0), t.ends[i]
	if i > 0 {
		start = t.ends[i-1]
	}
	if end <= textInMemory {
		return t.first.String()[start:end], nil
	}
	text := make([]byte, end-start)
	_, err = t.rest.ReadAt(text, start-int64(t.first.Len()))
	return string(text), err
}

func (t *sharedStrings) close() error {
	if t.rest == nil {
		return nil
	}
	return errors.Join(t.rest.Close(), os.Remove(t.rest.Name()))
}

// escapes matches Excel's way to write what XML cannot hold: _x0007_ for each UTF-16 unit.
var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:_x[[:xdigit:]]{4}_)+`) })

const escapeSize = len("_x0000_")

func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes().ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[escapeSize:] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // The pattern has checked it.
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

// appendEscaped adds text as it must stand in an element or an attribute.
func appendEscaped(to []byte, text string) []byte {
	for i, char := range text {
		switch {
		case strings.ContainsRune("<>&\"\r", char):
			to = fmt.Appendf(to, "&#%d;", char)
		case char < ' ' && char != '\n' && char != '\t', char == 0xFFFE, char == 0xFFFF, char == '_' && mayStartEscape(text[i:]):
			to = fmt.Appendf(to, "_x%04X_", char)
		default:
			to = append(to, string(char)...)
		}
	}
	return to
}

// mayStartEscape does not look for the last _, which the next character's escape could supply.
func mayStartEscape(text string) bool {
	return len(text) >= escapeSize && text[1] == 'x' && strings.Trim(text[2:6], "0123456789abcdefABCDEF") == ""
}
