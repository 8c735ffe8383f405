package restart

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// roleVariable tells a copy of the program what it is for: a role, and then its arguments.
const roleVariable = "PINTAIL_PROCESS"

// The roles of a copy.
const (
	serviceRole = "service"
	taskRole    = "task"
)

// These are as they were before a program's own main could change them.
var (
	role        = takeRole()
	startArgs   = slices.Clone(os.Args)
	startEnv    = os.Environ()
	startDir, _ = os.Getwd()
)

// parent is the socket to the process that started this copy, or nil if this is no copy.
var parent = openParent()

// takeRole also keeps the role from this process's children, which may be Pintail too.
func takeRole() []string {
	defer func() { _ = os.Unsetenv(roleVariable) }()
	return strings.Split(os.Getenv(roleVariable), " ")
}

func openParent() *net.UnixConn {
	if role[0] == "" {
		return nil
	}
	// Linux would list the process as "exe".
	_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(os.Args[0])), 0)
	conn, _ := connOf(os.NewFile(3, "parent")) // Without it, this is no copy.
	return conn
}

func connOf(file *os.File) (*net.UnixConn, error) {
	defer func() { _ = file.Close() }()
	conn, err := net.FileConn(file)
	socket, _ := conn.(*net.UnixConn)
	return socket, err
}

// A Copy says how to start this program again, as it was started.
type Copy struct {
	Path, Dir string
	Args      []string
	// Role is an entry for its environment.
	Role string
	// Theirs must become its descriptor 3. Ours is the other end.
	Ours   *net.UnixConn
	Theirs *os.File
}

func newCopy(role ...string) (*Copy, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	c := &Copy{Path: path, Dir: startDir, Args: startArgs, Role: roleVariable + "=" + strings.Join(role, " "), Theirs: os.NewFile(uintptr(ends[1]), "child")}
	if c.Ours, err = connOf(os.NewFile(uintptr(ends[0]), "child")); err != nil {
		return nil, errors.Join(err, c.Theirs.Close())
	}
	return c, nil
}

// TaskCopy prepares a copy of the program in which TaskSocket gives the other end of Ours.
func TaskCopy() (*Copy, error) { return newCopy(taskRole) }

// TaskSocket is nil unless this process was started to run one task.
func TaskSocket() *net.UnixConn {
	if role[0] != taskRole {
		return nil
	}
	return parent
}
