package dagindex

import (
	"crypto/sha256"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pintail-data/pintail/internal/lib/yamldoc"
)

// clockTick is the longest that a file system may give two writes one time.
const clockTick = 2 * time.Second

// inputs are the files that one load read, or looked for in vain.
type inputs []input

type input struct {
	path  string
	stamp stamp
	// settled says that any later write must change the stamp.
	settled bool
	digest  [sha256.Size]byte
}

// A stamp tells cheaply that a file is as it was. It has the time of the last
// change rather than that of the last write, which programs can set.
type stamp struct {
	inode         uint64
	size, changed int64
}

// stampOf gives the zero stamp to a file that is out of reach.
func stampOf(path string) stamp {
	var status unix.Stat_t
	if unix.Stat(path, &status) != nil {
		return stamp{}
	}
	return stamp{status.Ino, status.Size, status.Ctim.Nano()}
}

func readInput(path, name string) (input, string, error) {
	in := input{path: path, stamp: stampOf(path)}
	text, err := yamldoc.ReadFile(path, name)
	if err != nil {
		in.digest = sha256.Sum256([]byte("\xff" + yamldoc.AsProblem(name, err).Message)) // No text starts so.
		return in, text, err
	}
	in.digest = sha256.Sum256([]byte(text))
	in.settled = in.stamp != stamp{} && time.Since(time.Unix(0, in.stamp.changed)) > clockTick
	return in, text, nil
}

// read is yamldoc.ReadFile, and notes what it found.
func (ins *inputs) read(path, name string) (string, error) {
	in, text, err := readInput(path, name)
	*ins = append(*ins, in)
	return text, err
}

// unchanged reports whether reading the files again would give the same.
func (ins inputs) unchanged() bool {
	for i, in := range ins {
		if in.settled && stampOf(in.path) == in.stamp {
			continue
		}
		now, _, _ := readInput(in.path, "")
		if now.digest != in.digest {
			return false
		}
		ins[i] = now
	}
	return true
}
