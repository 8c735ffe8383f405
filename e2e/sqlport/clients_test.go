package sqlport_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestClients(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "clients never meet the store")
	p := newPort(t)
	url := p.url("ann", password)
	for name, client := range map[string]struct{ command, wanted []string }{
		"psql": {
			[]string{"psql", url, "-XA", "-v", "ON_ERROR_STOP=1", "-c", `\dt`, "-c", `\d+ orders`, "-c", `\d outside`, "-c", `\dn`, "-c", `\l`, "-c", `\dt+ raw.*`},
			[]string{"main|orders|table", "amount|numeric(9,2)||not null", "In euros", "PRIMARY KEY", "word|text", "raw|events"},
		},
		"python": {
			[]string{os.Getenv("PINTAIL_TEST_CLIENTS_PYTHON"), "testdata/clients.py", url},
			[]string{
				"psycopg False [(Decimal('10.50'), ['a b', None])]", "psycopg True [(Decimal('10.50'), ['a b', None])]",
				"cursor False [(10,), (11,)] 4983", "cursor True [(10,), (11,)] 4983", "chunks [2000, 2000, 1000]",
				"tables ['orders'] ['outside'] ['main', 'raw']", "('amount', 'NUMERIC(9, 2)', 'In euros')", "key ['id']", "query 12497500", "table (2, 5)",
			},
		},
		"jdbc": {
			[]string{"java", "-cp", "/usr/share/java/postgresql.jar", "testdata/Metadata.java", "jdbc:postgresql://" + p.address + "/duckdb_default", "ann", password},
			[]string{"schema raw", "table orders TABLE What was sold", "column amount numeric 9 In euros", "key id", "index id", "type int4", "between 2", "fetched 4990"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.Need(t, client.command[0])
			out, err := exec.CommandContext(t.Context(), client.command[0], client.command[1:]...).CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			harness.ExpectAll(t, string(out), client.wanted...)
		})
	}
}
