package db

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
)

// A Writer is the task behind a write. All of a task's attempts are the same writer.
type Writer struct {
	RunKey, TaskID string
	MapIndex       int
	// Generation counts how often a person has cleared the task. The markers of
	// an earlier generation do not stop a later one.
	Generation int
}

// markedAs is the writer's task_id in a marker.
func (w Writer) markedAs() string {
	if w.Generation == 0 {
		return w.TaskID
	}
	return fmt.Sprintf("%s@%d", w.TaskID, w.Generation)
}

const temporaryPrefix = "_tmp_"

// IsTemporaryName reports whether a table, perhaps with its schema, is named as a run's temporary ones are.
func IsTemporaryName(name string) bool { return strings.Contains("."+name, "."+temporaryPrefix) }

// TemporaryName names the writer's table when the user has not.
func (w Writer) TemporaryName() string {
	return fmt.Sprintf("%s%s_%s", temporaryPrefix, asWord(w.TaskID), shortHash(fmt.Sprintf("%s/%s/%d", w.RunKey, w.TaskID, w.MapIndex)))
}

// asWord makes text suitable as part of a name within PostgreSQL's 63 bytes.
func asWord(text string) string {
	const longest = 40
	word := strings.Map(func(r rune) rune {
		if r > '~' || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, text)
	return word[:min(len(word), longest)]
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}
