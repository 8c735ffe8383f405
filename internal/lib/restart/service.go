package restart

import (
	"errors"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// ExitTimeout is how long a service whose supervisor has just been killed may
// take to let go of its port and its locks.
const ExitTimeout = 2 * time.Second

var (
	pinging sync.Mutex
	pongs   = make(chan struct{})
)

// IsService reports whether this process has a supervisor. Without one, the
// functions in this file do nothing on its behalf.
func IsService() bool { return role[0] == serviceRole && parent != nil }

// SupervisorID is the same for each service of one supervisor, and empty without one.
func SupervisorID() string {
	if !IsService() {
		return ""
	}
	return role[1]
}

// PID is the id of the process that the user started.
func PID() int {
	if IsService() {
		return os.Getppid()
	}
	return os.Getpid()
}

// Begin has the service die with its supervisor. The function that it returns
// says that the exit which follows is no crash.
func Begin() (done func()) {
	if IsService() {
		go func() {
			for pong := make([]byte, 1); ; pongs <- struct{}{} {
				if _, err := parent.Read(pong); err != nil {
					_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				}
			}
		}()
	}
	return func() { send(doneMessage, nil) }
}

// Ready says that the service has started, and is to come back from any crash.
func Ready() { send(readyMessage, nil) }

// Ping returns once the supervisor has answered, so not while that is frozen.
func Ping() {
	if IsService() {
		pinging.Lock()
		defer pinging.Unlock()
		send(pingMessage, nil)
		<-pongs
	}
}

// Hold has the supervisor keep a file open, with any lock on it, for as long as it lives.
func Hold(file *os.File) error { return sendFile(holdMessage, file) }

// Listen listens on a TCP address. The supervisor keeps the socket for the next
// service, so requests wait through a crash rather than being refused.
func Listen(address string) (net.Listener, error) {
	if inherited != nil {
		return net.FileListener(inherited)
	}
	listener, err := net.Listen("tcp", address)
	for began := time.Now(); errors.Is(err, syscall.EADDRINUSE) && time.Since(began) < ExitTimeout; {
		time.Sleep(10 * time.Millisecond)
		listener, err = net.Listen("tcp", address)
	}
	if err != nil {
		return nil, err
	}
	return listener, sendFile(listenerMessage, listener.(*net.TCPListener))
}

// inherited is the socket that an earlier service listened on, if one did.
var inherited = func() *os.File {
	if !IsService() || role[2] != "true" {
		return nil
	}
	syscall.CloseOnExec(4)
	return os.NewFile(4, "listener")
}()

func sendFile(message byte, file syscall.Conn) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(descriptor uintptr) { send(message, syscall.UnixRights(int(descriptor))) })
}

func send(message byte, rights []byte) {
	if IsService() {
		_, _, _ = parent.WriteMsgUnix([]byte{message}, rights, nil) // Without its supervisor, the process is about to end.
	}
}
