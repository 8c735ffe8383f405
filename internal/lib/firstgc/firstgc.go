// Package firstgc puts off a process's first garbage collection, by being imported.
//
// Initialising the libraries all but fills Go's first 4 MiB, so even the shortest
// command would wait for a collection. That is over before main could prevent it.
package firstgc

import (
	"os"
	"runtime"
	"runtime/debug"
)

// percent scales those 4 MiB to 32.
const percent = 800

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*int), restore, usual)
}

// restore leaves alone a setting that the program has made since.
func restore(usual int) {
	if set := debug.SetGCPercent(usual); set != percent {
		debug.SetGCPercent(set)
	}
}
