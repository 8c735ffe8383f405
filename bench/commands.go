package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

var commandCases = []string{
	"version", "help", "completion bash", "schema", "init new{n}",
	"check", "lineage", "render d0 t0", "next spare{n}", "dags", "run d0", "run mapped", "retry d0/{failed}",
	"runs -n 20", "runs d0 -n 20", "runs --state failed", "runs d0/r1", "logs d0/r1", "logs d0",
	"pause slow{n}", "trigger slow{n}", "cancel slow{n}", "unpause mapped",
	"backfill spare{n} --from 2020-01-01 --to 2020-01-05 --json", "backfill follow {id}", "backfill list",
	"backfill spare{n} --from 2020-01-06 --to 2020-01-08 --no-wait --json", "backfill cancel {id}", "backfill resume {id}",
	`query FROM"numbers"`, "diff numbers --env dev",
	"fs mkdir folder", "fs cp import.json folder/a", "fs mv folder/a folder/b", "fs ls folder", "fs cat folder/b", "fs rm -r folder",
	"connections add c duckdb://c.duckdb", "connections get c", "connections list", "connections test duckdb_default", "connections delete c",
	"connections import import.json --overwrite",
	"variables add v 1", "variables get v", "variables list", "variables delete v", "variables import import.json --overwrite",
	"pools add p 2", "pools get p", "pools list", "pools delete p",
	"users add u --password a-long-password", "users get u", "users list", "users set u --role admin", "users token u", "users delete u",
}

// The first of postgresCommandCases can be done only once.
var postgresCommandCases = []string{"store copy", "workers", "databases claim duckdb_default", "databases list", "databases forget duckdb_default"}

// commandsTimedElsewhere have workloads of their own.
var commandsTimedElsewhere = []string{"serve", "worker", "sync"}

func (s *site) runCommand(line string) ([]byte, error) {
	var progress bytes.Buffer
	c := exec.Command("pintail", strings.Fields(line)...)
	c.Dir, c.Env, c.Stderr = s.dir, slices.Concat(os.Environ(), s.env), &progress
	output, err := c.Output()
	if err != nil {
		err = fmt.Errorf("pintail %s: %w\n%s%s", line, err, output, &progress)
	}
	return output, err
}
