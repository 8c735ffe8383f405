package restart

import "syscall"

// executable is this very program, even once an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// diesWithParent ends the service even if it is frozen.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
