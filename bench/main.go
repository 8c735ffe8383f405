// Command bench times Pintail against the bare work that it does, as whole
// processes taken in turn, and prints the ratios as a Markdown table.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// A workload is a job done two ways, each by a command in the same folder.
type workload struct {
	name, floorName string
	// goal is the most that Pintail may take, as a multiple of the floor. Zero is none.
	goal float64
	// prepare writes the inputs, and returns the two commands.
	prepare func(dir string) (pintail, floor []string, err error)
}

func main() {
	rounds := flag.Int("rounds", 5, "how often to time each side")
	only := flag.String("only", "", "a pattern for the names of the workloads to time")
	binary := flag.String("binary", "", "a pintail to time, in place of building one")
	flag.Func("call", "be a program that makes one SDK `call`, and exit", beCallAndExit)
	flag.Func("discard", "be the floor of a sync: read the plugin at this `address`, and exit", discardAndExit)
	flag.Func("sdk", "be the `side` of a Go SDK workload that has this name, and exit", beSideAndExit)
	flag.Func("app", "be a Pintail with the operator nap: run this `command`, and exit", beAppAndExit)
	flag.Parse()
	if err := run(*binary, *rounds, regexp.MustCompile(*only)); err != nil {
		log.Fatal(err)
	}
}

func run(binary string, rounds int, only *regexp.Regexp) error {
	if err := checkCoverage(); err != nil {
		return err
	}
	// The system's temporary folder may be in memory, where syncing is free.
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp(cache, "pintail-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	provide := []string{"cp", binary, filepath.Join(root, "pintail")}
	if binary == "" {
		provide = []string{"go", "build", "-o", provide[2], "github.com/pintail-data/pintail/cmd/pintail"}
	}
	if err := errors.Join(command(".", provide...), os.Setenv("PATH", root+string(os.PathListSeparator)+os.Getenv("PATH"))); err != nil {
		return err
	}
	fmt.Println("| Workload | Floor | Pintail | Floor's time | Ratio | Goal |\n|---|---|---|---|---|---|")
	defer printGaps()
	var postgres postgresServer
	defer postgres.stop()
	var failures []error
	for _, w := range slices.Concat(taskWorkloads(), growthWorkloads(), tableWorkloads(), analysisWorkloads(), lessWorkloads(), mergeWorkloads(), dbtWorkloads(), loadWorkloads(), sqliteWorkloads(), postgres.workloads(),
		remoteWorkloads(), excelWorkloads(), syncWorkloads(), pythonWorkloads(), sdkWorkloads(), operatorWorkloads(), callWorkloads()) {
		if !only.MatchString(w.name) {
			continue
		}
		if pintail, floor, err := w.measure(root, rounds); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", w.name, err))
		} else {
			record(figure{w.name, w.floorName, pintail, floor, w.goal})
		}
	}
	return errors.Join(append(failures, reportServe(root, rounds, only))...)
}

// measure gives the median time of each side. Every round starts with no state,
// so Pintail's time includes making its store. The script each.sh, if there is one,
// then puts back what a side uses up.
func (w workload) measure(root string, rounds int) (pintail, floor time.Duration, err error) {
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(dir)
	var sides [2][]string
	if sides[0], sides[1], err = w.prepare(dir); err != nil {
		return 0, 0, err
	}
	var times [2][]time.Duration
	for range rounds {
		for side, args := range sides {
			if err := command(dir, "bash", "-ec", "rm -rf .pintail floor; mkdir floor; if [ -f each.sh ]; then . ./each.sh; fi; sync"); err != nil {
				return 0, 0, err
			}
			began := time.Now()
			if err := command(dir, args...); err != nil {
				return 0, 0, err
			}
			times[side] = append(times[side], time.Since(began))
		}
	}
	return median(times[0]), median(times[1]), nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func command(dir string, args ...string) error {
	c := exec.Command(args[0], args[1:]...)
	c.Dir = dir
	if output, err := c.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", args, err, output[max(len(output)-2000, 0):])
	}
	return nil
}

// writeDAG writes a DAG file, and returns the command that runs it.
func writeDAG(dir, name, text string) ([]string, error) {
	return []string{"pintail", "run", name + ".yaml"}, os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(text), 0o644)
}
