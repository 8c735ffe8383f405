package runs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// exported gives the text of a file that Airflow 3.1.8 wrote.
func exported(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata/exports", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryFormOfExportGivesTheSameConnections(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"connections.json", "connections.yaml", "json.env", "uri.env"} {
		p := harness.NewProject(t, "pintail.yaml", "", name, exported(t, name))
		harness.ExpectAll(t, p.Says(0, "connections", "import", name), "4 new, 0 replaced")
		for id, want := range map[string]string{
			"warehouse":   `"host":"db.example.com","login":"etl","password":"p@ss: #w/ö=rd","schema":"sales","port":5432,"extra":{"sslmode":"require"}`,
			"aws_default": `"extra":{"region_name":"eu-west-1","config_kwargs":{"retries":{"max_attempts":10}},"role_session_name":"a long name that the exporter folds over more than one line of its file"}`,
			"gcp":         `"conn_type":"google_cloud_platform"`,
			"my.api":      `"host":"https://api.example.com"`,
		} {
			harness.ExpectAll(t, p.Says(0, "connections", "get", id, "--show-secrets", "--json"), want)
		}
	}
}

func TestImportIsAllOrNothingHereAndRemotely(t *testing.T) {
	t.Parallel()
	for _, remotely := range []bool{false, true} {
		at := harness.NewProject(t, "pintail.yaml", "variables: {ratio: 2}")
		local := at
		if remotely {
			at = at.Serve().Remote()
		}
		at.Write("variables.json", exported(t, "variables.json"))
		at.Write("bad.env", "good=http://h\nbad=postgres://u:hunter2hunter2@h:port\ngood=http://i\n")
		at.Write("list.json", "[]")
		at.Write("cut.json", "{\n\"a\": hunter2")
		said := at.Says(2, "connections", "import", "bad.env") + at.Says(2, "variables", "import", "list.json") + at.Says(2, "variables", "import", "cut.json")
		harness.ExpectAll(t, said, `line 2: connection "bad"`, `line 3: connection "good" is on line 1 too`, "must map each name", "line 2 is not valid JSON")
		if strings.Contains(said, "hunter2") {
			t.Errorf("a secret is shown: %s", said)
		}
		at.Says(1, "connections", "get", "good")
		harness.ExpectAll(t, at.Says(2, "variables", "import", "absent.json"), "absent.json")

		at.Says(0, "variables", "add", "zip", "old")
		harness.ExpectAll(t, at.Says(2, "variables", "import", "variables.json"), "already has zip", "--overwrite")
		at.Says(1, "variables", "get", "limit")
		harness.ExpectAll(t, at.Says(0, "variables", "import", "variables.json", "--overwrite"), "11 new, 1 replaced", "not see ratio while pintail.yaml")
		for key, want := range map[string]string{
			"zip": "01234", "big": "12345678901234567890123", "blank": "", "described": "yes", "config": `{"unit":"kg","value":1}`,
			"greeting": "héllo\nworld", "limit": "10", "nan": "NaN", "nothing": "null", "one": `["eu"]`, "regions": `["eu","us"]`,
		} {
			if got := local.Start("variables", "get", key).Expect(0).Stdout.String(); got != want+"\n" {
				t.Errorf("%s is %q, not %q", key, got, want)
			}
		}
	}
}
