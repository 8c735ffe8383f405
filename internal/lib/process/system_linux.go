package process

import (
	"bytes"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// targets returns, as kill takes them, the process groups that have a living
// member of the family. A group cannot hold strangers, as it lies within a
// session that a member began.
func (f family) targets() []int {
	var groups []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || !f.includes(pid) {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(groups, -group) {
			groups = append(groups, -group)
		}
	}
	return groups
}

func (f family) includes(pid int) bool {
	folder := "/proc/" + strconv.Itoa(pid)
	if session, err := unix.Getsid(pid); err == nil && f.leader != 0 && session == f.leader {
		stat, _ := os.ReadFile(folder + "/stat")
		state := stat[bytes.LastIndexByte(stat, ')')+1:]
		return len(state) > 0 && !bytes.HasPrefix(state, []byte(" Z"))
	}
	environ, _ := os.ReadFile(folder + "/environ")
	return bytes.Contains(environ, []byte(f.mark))
}

// unnamedFile returns a file that is gone once it is closed.
func unnamedFile() (*os.File, error) {
	descriptor, err := unix.MemfdCreate("pintail", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(descriptor), "pintail"), nil
}
