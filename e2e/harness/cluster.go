package harness

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object/objecttest"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/store/storetest"
	"github.com/pintail-data/pintail/storage"
)

// A Cluster is a PostgreSQL and a bucket, and machines that share nothing else.
//
// Its own project is one of those machines, for commands. Tasks know that folder
// as $OUTSIDE, and leave their side effects there for the test to read.
type Cluster struct {
	*Project
	Postgres *postgrestest.Server
	// Files are what each new machine has: names and texts, in turn.
	Files []string
}

// NewCluster starts a cluster's PostgreSQL and bucket. Files are names and texts, in turn.
func NewCluster(t *testing.T, files ...string) *Cluster {
	t.Helper()
	Need(t, "initdb") // With -short, the bucket skips the test.
	storetest.Once(t, "a cluster has a PostgreSQL of its own")
	bucket := objecttest.StartMinIO(t)
	objects := storage.NewClient(connection.NewResolver(&secret.Masker{})).WithDefault(objecttest.Connection(bucket))
	objecttest.Check(t, objects.Mkdir(t.Context(), dag.Path{URL: "s3://shared"}))
	postgres, err := postgrestest.Launch("", "fsync=off", "shared_buffers=16MB", "max_connections=200")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(postgres.Stop)

	c := &Cluster{Project: NewProject(t, files...), Postgres: postgres, Files: files}
	c.DatabaseURL = fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s", postgrestest.Login, postgrestest.Password, postgres.Port, postgrestest.Database)
	c.Env = []string{
		"PINTAIL_DATABASE_URL=" + c.DatabaseURL, "PINTAIL_SHARED_PATH=s3://shared/pintail", "AIRFLOW_CONN_AWS_DEFAULT=" + bucket,
		"PINTAIL_SECRET_KEY=the key that every machine has", "OUTSIDE=" + c.Dir,
	}
	return c
}

// Machine gives a new folder, with a home of its own, that has the cluster's files and then these.
func (c *Cluster) Machine(files ...string) *Project {
	p := NewProject(c.T, slices.Concat(c.Files, files)...)
	p.Program, p.Env = c.Program, slices.Clone(c.Env)
	return p
}

// Serve starts a server on a new machine. The first one leads.
func (c *Cluster) Serve(args ...string) *Server {
	c.T.Helper()
	s := c.Machine().Serve(args...)
	c.AwaitStored("SELECT count(*) FROM members WHERE leads", "1")
	return s
}

// Worker starts a worker on a new machine.
func (c *Cluster) Worker(args ...string) *Server {
	c.T.Helper()
	return c.Machine().Worker(args...)
}

// Worker starts a worker, and waits until it takes tasks. It answers no requests.
func (p *Project) Worker(args ...string) *Server {
	p.T.Helper()
	w := p.Service(append([]string{"worker"}, args...)...)
	w.Process.AwaitMessage("msg=working")
	return w
}
