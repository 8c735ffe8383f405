package duckdb

import (
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
)

func TestReadConfig(t *testing.T) {
	t.Chdir("/")
	t.Setenv("motherduck_token", "")
	t.Setenv("MOTHERDUCK_TOKEN", "")
	for text, want := range map[string]string{
		"duckdb:///x.db":                               "/x.db",
		"duckdb:////none/x.db":                         "/none/x.db",
		"duckdb://./none/x.db":                         "/none/x.db",
		"duckdb://:memory:":                            ":memory:",
		"duckdb://x.db?database=y.db":                  "/y.db",
		"duckdb://:t%26k@x.db/shop":                    "md:shop?motherduck_token=t%26k",
		"duckdb://:old@/?motherduck_token=new":         "md:?motherduck_token=new",
		"duckdb://?database=motherduck:shop%3Ftoken=t": "md:shop?motherduck_token=t",
		"duckdb://?database=md:shop":                   "MotherDuck needs a token",
		"duckdb://:t@":                                 "md:?motherduck_token=t",
		"duckdb:///md:shop?token=t&attach_mode=single": "md:shop?attach_mode=single&motherduck_token=t",
		`{"conn_type": "duckdb", "host": "md:", "schema": "shop", "password": "t"}`:                    "md:shop?motherduck_token=t",
		`{"conn_type": "duckdb", "host": "md:shop?saas_mode=true&motherduck_token=t"}`:                 "md:shop?motherduck_token=t&saas_mode=true",
		`{"conn_type": "duckdb", "host": "md:shop", "extra": {"settings": {"motherduck_token": "t"}}}`: "md:shop?motherduck_token=t",
		"duckdb://?attach_mode=single": "attach_mode applies only to",
		"duckdb://?aws_conn_id=a":      `unknown key "aws_conn_id"`,
		"duckdb-aws://":                ":memory:",
		"duckdb://?read_only=true":     "an in-memory database cannot",
		"duckdb://?thread=1":           `unknown key "thread" in extra; did you mean "threads"?`,
		"duckdb://?extensions=a%3Bb":   "extensions in extra must be plain names",
	} {
		conn, err := connection.Parse("id", text)
		if err != nil {
			t.Fatal(err)
		}
		if c, err := readConfig(conn, nil); err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && c.path != want {
			t.Errorf("%s gives %+v, %v; want %s", text, c, err, want)
		}
	}
}
