package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pintail-data/pintail/internal/connectors/mysql/mysqltest"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

// sources are the servers that extract reads. Each is started by the first workload that needs it.
type sources struct {
	postgres *postgrestest.Server
	mariaDB  *mysqltest.Server
}

const (
	sourceTable = `CREATE TABLE %s (id BIGINT PRIMARY KEY, customer INT, code VARCHAR(32), amount DECIMAL(10,2), updated_at TIMESTAMP NULL);`
	// The floors are told the types, which Pintail takes from the source.
	readDump = `duckdb floor/f.duckdb -c "CREATE TABLE t AS FROM read_csv('floor/dump', delim = '\t', header = false, auto_detect = false,
		columns = {id: 'BIGINT', customer: 'INT', code: 'TEXT', amount: 'DECIMAL(10,2)', updated_at: 'TIMESTAMP'})"`
)

func (s *sources) workloads() []workload {
	return []workload{
		{"Extract 3M rows from PostgreSQL", "`\\copy` to a file, then the `duckdb` shell", 0.75, s.fromPostgreSQL},
		{"Extract 3M rows from MariaDB", "`mariadb --batch --quick` to a file, then the shell", 1, s.fromMariaDB},
		{"Extract 1,000 changed rows of 10M", "The whole table", 0.05, s.changedRows},
	}
}

// fillPostgreSQL makes a table, and returns the connection to it and a command that runs psql.
func (s *sources) fillPostgreSQL(dir, table string, rows int) (url, psql string, err error) {
	if s.postgres == nil {
		if s.postgres, err = postgrestest.Launch("/var/tmp"); err != nil {
			return "", "", err
		}
	}
	url = fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s", postgrestest.Login, postgrestest.Password, s.postgres.Port, postgrestest.Database)
	psql = filepath.Join(s.postgres.Bin, "psql") + " " + url + " --no-psqlrc -v ON_ERROR_STOP=1"
	fill := fmt.Sprintf(sourceTable+`INSERT INTO %[1]s SELECT i, i %% 9973, md5(i::text), i %% 99999 / 100.0, '2020-01-01'::timestamp + i * interval '10s'
		FROM generate_series(1, %d) i; CREATE INDEX ON %[1]s (updated_at)`, table, rows)
	return url, psql, command(dir, append(strings.Fields(psql), "-c", fill, "-c", "VACUUM ANALYZE")...)
}

func extractDAG(dir, name, url, keys string) ([]string, error) {
	pintail, err := writeDAG(dir, name, "tasks:\n  t: {from_conn_id: app, extract: "+keys+"}\n")
	return append([]string{"env", "AIRFLOW_CONN_APP=" + url}, pintail...), err
}

func (s *sources) fromPostgreSQL(dir string) (pintail, floor []string, err error) {
	url, psql, fillErr := s.fillPostgreSQL(dir, "whole", 3_000_000)
	pintail, err = extractDAG(dir, "whole", url, "whole")
	return pintail, []string{"bash", "-ec", psql + ` -c '\copy whole TO floor/dump'; ` + readDump}, errors.Join(fillErr, err)
}

func (s *sources) fromMariaDB(dir string) (pintail, floor []string, err error) {
	if s.mariaDB, err = mysqltest.Launch("/var/tmp", "--innodb-buffer-pool-size=1G"); err != nil {
		return nil, nil, err
	}
	_, fillErr := s.mariaDB.Admin.Exec(fmt.Sprintf(sourceTable, "whole") +
		"INSERT INTO whole SELECT seq, seq % 9973, md5(seq), seq % 99999 / 100, '2020-01-01' + INTERVAL seq * 10 SECOND FROM seq_1_to_3000000")
	pintail, err = extractDAG(dir, "whole", s.mariaDB.URI(), "whole")
	dump := fmt.Sprintf("mariadb --no-defaults -h 127.0.0.1 -P %d -u %s -p%s %s --batch --quick --skip-column-names -e 'SELECT * FROM whole' > floor/dump; ",
		s.mariaDB.Port, mysqltest.Login, mysqltest.Password, mysqltest.Database)
	return pintail, []string{"bash", "-ec", dump + readDump}, errors.Join(fillErr, err)
}

// changedRows starts each round from a copy that was made before the changes.
func (s *sources) changedRows(dir string) (pintail, floor []string, err error) {
	url, psql, fillErr := s.fillPostgreSQL(dir, "changing", 10_000_000)
	pintail, pintailErr := extractDAG(dir, "changed", url, "changing, cursor: updated_at")
	floor, err = extractDAG(dir, "whole", url, "changing, output_table: whole")
	if err := errors.Join(fillErr, pintailErr, err); err != nil {
		return nil, nil, err
	}
	return pintail, floor, errors.Join(command(dir, pintail...), os.Rename(filepath.Join(dir, ".pintail"), filepath.Join(dir, "before")),
		command(dir, append(strings.Fields(psql), "-c", "UPDATE changing SET amount = 0, updated_at = '2025-01-01' WHERE id % 10000 = 0")...),
		os.WriteFile(filepath.Join(dir, "each.sh"), []byte("cp -r before .pintail"), 0o644))
}

func (s *sources) stop() {
	if s.postgres != nil {
		s.postgres.Stop()
	}
	if s.mariaDB != nil {
		s.mariaDB.Stop()
	}
}
