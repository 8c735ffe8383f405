package duckdb

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/internal/lib/retry"
)

// Notes lie in a folder beside their file, which is there only while it has any.
const notesSuffix = ".lent"

// A note tells all Pintails on a machine that a file is lent, even at moments
// when its borrower has no lock on it. It counts only while its writer keeps it locked.
type note struct {
	// ID sorts by age.
	ID       string
	PID      int
	Borrower string
	Write    bool
	// Wants, if set, makes it a note that the borrower is waiting for that other file.
	Wants string

	file *os.File
	name string
}

func newNoteID() string { return fmt.Sprintf("%020d-%s", time.Now().UnixNano(), rand.Text()) }

// leaveNote returns nil if the file's folder cannot be written.
func leaveNote(path string, n note) *note {
	folder := path + notesSuffix
	if n.PID = os.Getpid(); n.ID == "" {
		n.ID = newNoteID()
	}
	n.name = filepath.Join(folder, n.ID)
	text, _ := json.Marshal(n) // It has only plain fields.
	for {
		err := os.Mkdir(folder, 0o777)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil
		}
		if n.file, err = os.Create(n.name); errors.Is(err, fs.ErrNotExist) {
			continue // The folder has just gone with its last note.
		} else if errors.Is(err, unix.ENOTDIR) && os.Remove(folder) == nil {
			continue // An earlier release kept one note under this name.
		} else if err != nil {
			return nil
		}
		// The text comes after the lock, so a note that has text and no lock is abandoned.
		err = unix.Flock(int(n.file.Fd()), unix.LOCK_EX)
		if err == nil {
			_, err = n.file.Write(text)
		}
		if err != nil {
			n.remove()
			return nil
		}
		return &n
	}
}

func (n *note) remove() {
	if n != nil {
		_, _, _ = os.Remove(n.name), n.file.Close(), os.Remove(filepath.Dir(n.name)) // The folder stays if it has other notes.
	}
}

// readNotes returns the notes on a file, and clears away those of Pintails that have died.
func readNotes(path string) (notes []note) {
	entries, _ := os.ReadDir(path + notesSuffix) // There is mostly no such folder.
	for _, entry := range entries {
		n := note{name: filepath.Join(path+notesSuffix, entry.Name())}
		var err error
		if n.file, err = os.Open(n.name); err != nil {
			continue
		}
		if json.NewDecoder(n.file).Decode(&n) == nil {
			if unix.Flock(int(n.file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil {
				n.remove()
				continue
			}
			notes = append(notes, n)
		}
		_ = n.file.Close()
	}
	return notes
}

// awaitDeadlock notes on the files that a program holds which file it waits for.
// It returns an error once such notes form a circle in which it came last, so
// that just one gives up, and nil when ctx ends.
func awaitDeadlock(ctx context.Context, turn db.Turn, id string) error {
	if !retry.Sleep(ctx, quietWait) {
		return nil
	}
	for _, held := range turn.Holds {
		defer leaveNote(held, note{ID: id, Borrower: turn.Borrower, Wants: turn.Path}).remove()
	}
	for retry.Sleep(ctx, 10*pollInterval) {
		if slices.Contains(turn.Holds, turn.Path) {
			return fmt.Errorf("%s is open in the process that started this one, so its turn would never come; close it there first", turn.Path)
		}
		if circle := findCircle(turn.Path, turn.Holds, id, map[string]bool{}); circle != nil {
			return fmt.Errorf("deadlock: this task waits for %s, which it has open; "+
				"open the files in the same order in every task, or close one before you open the next",
				strings.Join(circle, ", which waits for "))
		}
	}
	return nil
}

// findCircle follows the waits that are older than id from a file to one of holds, and describes each step.
func findCircle(path string, holds []string, id string, seen map[string]bool) []string {
	if slices.Contains(holds, path) {
		return []string{path}
	}
	if seen[path] {
		return nil
	}
	seen[path] = true
	for _, n := range readNotes(path) {
		if n.Wants == "" || n.ID >= id {
			continue
		}
		if rest := findCircle(n.Wants, holds, id, seen); rest != nil {
			return append([]string{path + ", open in " + n.Borrower}, rest...)
		}
	}
	return nil
}
