package crash

import (
	"os"
	"regexp"
	"syscall"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// backedUp has a run that writes a table, waits, and then needs that table and a stored secret.
var backedUp = []string{"pintail.yaml", "", "dags/d.yaml", `tasks:
  keep: {transform: SELECT 7 AS n, output_table: kept}
  hold: {bash: "until [ -e go ]; do sleep 0.05; done", retries: 1, depends_on: keep}
  use:
    transform: SELECT n, length('{{ var.value.password }}') AS secret FROM kept
    output_table: used
    depends_on: hold
`}

// followManual runs the commands of docs/deployment.md that have these titles.
func followManual(p *harness.Project, backup string, titles ...string) {
	p.T.Helper()
	page, err := os.ReadFile("../../docs/deployment.md")
	if err != nil {
		p.T.Fatal(err)
	}
	for _, title := range titles {
		script := regexp.MustCompile("(?m)^# " + title + "\n[^`]+").Find(page)
		if script == nil {
			p.T.Fatalf("the manual has no commands to %s", title)
		}
		shell := p.Command("bash", "-ec", string(script))
		shell.Env = append(shell.Env, "BACKUP="+backup, "PINTAIL_HOME="+p.Path(".pintail"))
		shell.Begin().Expect(0)
	}
}

// serveMidRun gives a server whose run of backedUp is half done.
func serveMidRun(t *testing.T) (s *harness.Server, runID string) {
	p := harness.NewProject(t, backedUp...)
	p.Start("variables", "add", "password", "hunter2-long").Expect(0)
	s = p.Serve()
	runID = s.Trigger("d")
	s.AwaitTask("d", runID, "hold", "running")
	return s, runID
}

func expectRestored(p *harness.Project, runID string) {
	p.T.Helper()
	p.Write("go", "")
	p.Serve().AwaitRun("d", runID, "success")
	p.ExpectRows("FROM used", `[{"n":7,"secret":12}]`)
}

func TestAnArchivedHomeIsRestored(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "TestBackupsOfPostgreSQL follows the steps for that store")
	s, run := serveMidRun(t)
	s.Kill()
	backup, restored := t.TempDir(), harness.NewProject(t, backedUp...)
	followManual(s.Project, backup, "Back up a home")
	followManual(restored, backup, "Restore a home")
	expectRestored(restored, run)
}

func TestABackupTakenWhileServingIsAHome(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "it copies the store with sqlite3")
	harness.Need(t, "sqlite3")
	s, run := serveMidRun(t)
	backup, restored := t.TempDir(), harness.NewProject(t, backedUp...)
	followManual(s.Project, backup, "Back up while serving")
	if err := os.CopyFS(restored.Path(".pintail"), os.DirFS(backup)); err != nil {
		t.Fatal(err)
	}
	expectRestored(restored, run)
}

func TestBackupsOfPostgreSQL(t *testing.T) {
	t.Parallel()
	harness.PostgreSQLOnly(t)
	s, run := serveMidRun(t)
	backup, restored := t.TempDir(), harness.NewProject(t, backedUp...)
	followManual(s.Project, backup, "Back up PostgreSQL")
	s.Write("go", "")
	s.Signal(syscall.SIGTERM)
	s.Process.Expect(0)
	followManual(s.Project, backup, "Back up a home")
	followManual(restored, backup, "Restore a home", "Restore PostgreSQL")
	harness.Eventually(t, "the dump's processes to be given up on", func() bool { return len(harness.Decode[[]any](restored.Start("workers", "--json").Expect(0))) == 0 })
	followManual(restored, backup, "Claim a restored file")
	expectRestored(restored, run)
}
