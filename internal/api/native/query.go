package native

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/pintail-data/pintail/internal/db"
)

const defaultRowCap = 1000

// mayWrite matches all SQL but a lone query, and some of those too.
var mayWrite = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i);|\b(insert|update|delete|merge|into|call|exec|execute|returning)\b`)
})

type queryBody struct {
	SQL      string `json:"sql" minLength:"1"`
	ConnID   string `json:"conn_id,omitempty" doc:"The default is duckdb_default."`
	Limit    *int   `json:"limit,omitempty" minimum:"0" doc:"The most rows to send: 1000 by default, and all with 0."`
	Progress bool   `json:"progress,omitempty" doc:"Sends a line of JSON ahead of the answer whenever the query has to wait."`
}

func (x *server) query(_ context.Context, in *struct{ Body queryBody }) (*huma.StreamResponse, error) {
	return &huma.StreamResponse{Body: func(exchange huma.Context) {
		req, w := humago.Unwrap(exchange)
		out := &answer{w: w, masker: x.workspace.Masker, limit: defaultRowCap}
		if in.Body.Limit != nil {
			out.limit = *in.Body.Limit
		}
		// Stopping a script early rolls it back.
		out.mustFinish = mayWrite().MatchString(strings.TrimRight(in.Body.SQL, "; \t\r\n"))
		out.end(req, x.stream(req.Context(), in.Body, out))
	}}, nil
}

func (x *server) stream(ctx context.Context, body queryBody, out *answer) error {
	x.workspace.LearnSecrets(ctx)
	question := db.QueryRequest{ConnID: body.ConnID, SQL: body.SQL, MustFinish: out.mustFinish}
	if body.Progress {
		question.Notify, question.Connected = out.wait, func() { out.wait("") }
	}
	if out.limit > 0 {
		question.Rows = out.limit + 1 // One more shows whether there are more.
	}
	return x.workspace.Databases.Query(ctx, question, out)
}
