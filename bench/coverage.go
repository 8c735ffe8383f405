package main

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail"
	"github.com/pintail-data/pintail/internal/app/program"
	"github.com/pintail-data/pintail/internal/cli"
)

// checkCoverage names each operator and command that has no case. Routes are
// checked once a server has described them.
func checkCoverage() error {
	parts, err := (*program.App)(pintail.New()).Parts()
	problems := []error{err}
	for _, prototype := range parts.Operators {
		key := strings.ToLower(reflect.TypeOf(prototype).Elem().Name())
		if !slices.ContainsFunc(operatorCases, func(c operatorCase) bool { return strings.HasPrefix(c.task, key+":") }) {
			problems = append(problems, fmt.Errorf("the operator %s has no case", key))
		}
	}
	lines := slices.Concat(commandCases, postgresCommandCases, commandsTimedElsewhere, dbtCommands)
	var walk func(*cobra.Command)
	walk = func(parent *cobra.Command) {
		for _, c := range parent.Commands() {
			walk(c)
			name := strings.TrimPrefix(c.CommandPath(), "pintail ")
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line+" ", name+" ") }) {
				problems = append(problems, fmt.Errorf("the command %s has no case", name))
			}
		}
	}
	walk(cli.Commands())
	return errors.Join(problems...)
}
