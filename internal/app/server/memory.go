package server

import "runtime/debug"

// collectLess makes garbage collection rare, until the function that it returns is called.
func collectLess() (resume func()) {
	usual := debug.SetGCPercent(400)
	return func() { debug.SetGCPercent(usual) }
}

// shed gives back what only start-up needed, which an idle server would keep for ever.
func shed() {
	debug.FreeOSMemory()
	unmapProgram()
}
