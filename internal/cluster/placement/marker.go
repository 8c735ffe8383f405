package placement

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pintail-data/pintail/internal/lib/fsync"
)

// A marker lies beside a database file, and holds a token and the marker's own
// inode number. Whoever shares the disk reads the token. A copy of the folder
// has another inode, and so does not pass for the original.
const markerSuffix = ".claim"

// tokenBeside reads a file's marker. It gives "" if there is none that counts.
func tokenBeside(path string) string {
	text, readErr := os.ReadFile(path + markerSuffix)
	info, statErr := os.Stat(path + markerSuffix)
	token, inode, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	if readErr != nil || statErr != nil || inode != inodeOf(info) {
		return ""
	}
	return token
}

func inodeOf(info os.FileInfo) string { return fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino) }

// mark gives the token beside a file, and puts one there if there is none.
func mark(path string) (string, error) {
	if token := tokenBeside(path); token != "" {
		return token, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	marker, err := os.Create(path + markerSuffix)
	if err != nil {
		return "", err
	}
	token := rand.Text()
	info, err := marker.Stat()
	if err == nil {
		_, err = fmt.Fprintln(marker, token, inodeOf(info))
	}
	return token, errors.Join(err, marker.Sync(), marker.Close(), fsync.Path(filepath.Dir(path)))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
