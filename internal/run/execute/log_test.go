package execute

import (
	"context"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/shared"
	"github.com/pintail-data/pintail/internal/lib/process"
	"github.com/pintail-data/pintail/internal/lib/secret"
	"github.com/pintail-data/pintail/internal/model"
)

func TestOnlyBeingCutOffSilencesALog(t *testing.T) {
	for cause, want := range map[error]string{context.Canceled: "before\nafter\n", process.ErrCutOff: "before\n"} {
		e := &Executor{Shared: shared.Path{Path: dag.Path{URL: t.TempDir()}}, Masker: &secret.Masker{}, Processes: &process.Supervisor{}}
		ctx, cancel := context.WithCancelCause(t.Context())
		log := e.openLog(ctx, Attempt{Run: &model.Run{DagID: "d", Key: "key"}})
		log.line("before")
		cancel(cause)
		log.line("after")
		var got strings.Builder
		if err := log.Close(); err != nil {
			t.Fatal(err)
		}
		if err := log.file.Log.CopyTo(t.Context(), &got); err != nil || got.String() != want {
			t.Errorf("after %q the log is %q, %v", cause, &got, err)
		}
	}
}
