package connectors

import (
	"compress/gzip"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
)

func TestAPackedObjectInGoogleCloud(t *testing.T) {
	t.Parallel()
	conn := objecttest.StartGCS(t)
	p := harness.NewProject(t, "d.yaml", `
tasks:
  small: {load: gs://data/small.csv, output_table: small}
  large: {load: gs://data/large.csv, output_table: large}
  glob: {transform: "FROM read_csv('gs://data/*.csv')", output_table: globbed}
  copy: {copy: gs://data/small.csv, to: out/a.csv}
`)
	p.Env = []string{"AIRFLOW_CONN_GOOGLE_CLOUD_DEFAULT=" + conn}
	p.Says(0, "fs", "mkdir", "gs://data")
	const small = "id,name\n1,Ada\n2,Bo\n"
	objecttest.UploadPacked(t, conn, "small.csv", objecttest.Gzipped([]byte(small), gzip.DefaultCompression))
	// An object of over 1 MiB is read where it is, by ranges.
	objecttest.UploadPacked(t, conn, "large.csv", objecttest.Gzipped([]byte("id,name\n"+strings.Repeat("1,Cy\n", 300_000)), gzip.NoCompression))
	p.Run(0, "run", "d.yaml")
	p.ExpectRows("SELECT (SELECT sum(id) FROM small) AS a, (SELECT sum(id) FROM large) AS b, (SELECT sum(id) FROM globbed) AS c", `[{"a":3,"b":300000,"c":300003}]`)
	if got := p.Read("out/a.csv"); got != small {
		t.Errorf("the copy has %q", got)
	}
}
