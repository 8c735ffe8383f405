//go:build !linux

package restart

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// diesWithParent has nothing to ask of the system. The service sees its socket close.
func diesWithParent() *syscall.SysProcAttr { return nil }
