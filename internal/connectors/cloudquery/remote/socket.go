package remote

import (
	"net/url"
	"os"
	"path/filepath"
)

// maxTempDir keeps a socket's path within the 103 bytes that macOS allows.
const maxTempDir = 70

// A socket is the path for a Unix socket, in a folder that only its user can enter.
type socket string

func newSocket() (socket, error) {
	parent := os.TempDir()
	// Plugins differ on whether an address is unescaped, so it must need no escapes.
	if len(parent) > maxTempDir || !filepath.IsAbs(parent) || (&url.URL{Path: parent}).EscapedPath() != parent {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "pintail-")
	return socket(filepath.Join(folder, "cq.sock")), err
}

// address is the socket's name in gRPC.
func (s socket) address() string { return "unix://" + string(s) }

func (s socket) remove() error { return os.RemoveAll(filepath.Dir(string(s))) }
