// Command program is the pintail of the end-to-end tests. Under another name it
// is a user's program with Go tasks, so that all of those take one link.
package main

import (
	"os"
	"path/filepath"

	"github.com/pintail-data/pintail"
)

var programs = map[string]func(){
	"pintail-with-go-tasks":       mainWithGoTasks,
	"pintail-with-placed-tasks":   mainWithPlacedTasks,
	"pintail-with-crashing-tasks": mainWithCrashingTasks,
}

func main() {
	if program, ok := programs[filepath.Base(os.Args[0])]; ok {
		program()
		return
	}
	pintail.New().Main()
}
