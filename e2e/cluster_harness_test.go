package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/storage"
)

// A cluster is a PostgreSQL and a bucket, and machines that share nothing else.
//
// Its own project is one of those machines, for commands. Tasks know that folder
// as $OUTSIDE, and leave their side effects there for the test to read.
type cluster struct {
	*project
	postgres *postgrestest.Server
	// files are what each new machine has: names and texts, in turn.
	files []string
}

func newCluster(t *testing.T, files ...string) *cluster {
	t.Helper()
	need(t, "initdb")
	bucket := objecttest.StartMinIO(t)
	objects := storage.NewClient(connection.NewResolver(&secret.Masker{})).WithDefault(objecttest.Connection(bucket))
	objecttest.Check(t, objects.Mkdir(t.Context(), dag.Path{URL: "s3://shared"}))
	postgres, err := postgrestest.Launch("", "fsync=off", "shared_buffers=16MB", "max_connections=200")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(postgres.Stop)

	c := &cluster{project: newProject(t, files...), postgres: postgres, files: files}
	c.databaseURL = fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s", postgrestest.Login, postgrestest.Password, postgres.Port, postgrestest.Database)
	c.env = []string{
		"PINTAIL_DATABASE_URL=" + c.databaseURL, "PINTAIL_SHARED_PATH=s3://shared/pintail", "AIRFLOW_CONN_AWS_DEFAULT=" + bucket,
		"PINTAIL_SECRET_KEY=the key that every machine has", "OUTSIDE=" + c.dir,
	}
	return c
}

// machine gives a new folder, with a home of its own, that has the cluster's files and then these.
func (c *cluster) machine(files ...string) *project {
	p := newProject(c.t, slices.Concat(c.files, files)...)
	p.program, p.env = c.program, slices.Clone(c.env)
	return p
}

// serve starts a server on a new machine. The first one leads.
func (c *cluster) serve(args ...string) *server {
	c.t.Helper()
	s := c.machine().serve(args...)
	c.awaitStored("SELECT count(*) FROM members WHERE leads", "1")
	return s
}

// worker starts a worker on a new machine.
func (c *cluster) worker(args ...string) *server {
	c.t.Helper()
	return c.machine().worker(args...)
}

// worker starts a worker, and waits until it takes tasks. It answers no requests.
func (p *project) worker(args ...string) *server {
	p.t.Helper()
	w := p.service(append([]string{"worker"}, args...)...)
	w.process.awaitMessage("msg=working")
	return w
}
