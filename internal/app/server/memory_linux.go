package server

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// unmapProgram lets go of the pages of the program's file that have been read
// so far. Those that are needed again come back from the system's cache.
func unmapProgram() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps")
	var start, end uintptr
	isProgram := false
	for line := range strings.Lines(string(mappings)) {
		var from, to uintptr
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &access); err == nil {
			start, end = from, to
			isProgram = !strings.Contains(access, "w") && strings.HasSuffix(line, " "+program+"\n")
		} else if isProgram && strings.Join(strings.Fields(line), " ") == "Anonymous: 0 kB" {
			// Nothing in it has been written to, so the file has all of it.
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, end-start, syscall.MADV_DONTNEED)
		}
	}
}
