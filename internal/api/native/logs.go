package native

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/run/tasklog"
)

// fromLog replies with what look finds in a masked log.
func fromLog[T any](ctx context.Context, x *server, path wire.TryPath, look func(tasklog.Reader) (T, error)) (*route.Reply[T], error) {
	_, log, err := x.service.OpenTry(ctx, path)
	if err != nil {
		return nil, err
	}
	reader, err := log.Open(ctx)
	if err != nil {
		return nil, err
	}
	found, err := look(reader.Masked(x.masker))
	return &route.Reply[T]{Body: found}, errors.Join(err, reader.Close())
}

func (x *server) readLog(ctx context.Context, in *struct {
	wire.TryPath
	From   int64 `query:"from" default:"-1" minimum:"-1" doc:"Gives the lines from this byte on."`
	Before int64 `query:"before" default:"-1" minimum:"-1" doc:"Gives the lines up to this byte. The default is the log's end."`
}) (*route.Reply[tasklog.Window], error) {
	if in.From >= 0 && in.Before >= 0 {
		return nil, route.Unprocessable("query.before", "give from or before, not both")
	}
	return fromLog(ctx, x, in.TryPath, func(log tasklog.Reader) (tasklog.Window, error) {
		switch {
		case in.From >= 0:
			return log.From(in.From)
		case in.Before >= 0:
			return log.Before(in.Before)
		}
		return log.Before(log.Size())
	})
}

func (x *server) searchLog(ctx context.Context, in *struct {
	wire.TryPath
	Text string `query:"text" required:"true" minLength:"1" maxLength:"500"`
	From int64  `query:"from" minimum:"0"`
}) (*route.Reply[tasklog.Matches], error) {
	return fromLog(ctx, x, in.TryPath, func(log tasklog.Reader) (tasklog.Matches, error) {
		return log.Search(ctx, in.Text, in.From)
	})
}

func (x *server) downloadLog(ctx context.Context, in *wire.TryPath) (*huma.StreamResponse, error) {
	t, log, err := x.service.OpenTry(ctx, *in)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s.%s.try%d.log", in.DagID, t.Name(), in.Try)
	return &huma.StreamResponse{Body: func(exchange huma.Context) {
		_, w := humago.Unwrap(exchange)
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		masked := x.masker.Writer(pusher{w})
		if log.CopyTo(exchange.Context(), masked) != nil || masked.Close() != nil {
			panic(http.ErrAbortHandler) // Half a log must not pass for a whole one.
		}
	}}, nil
}

// A pusher pushes each write.
type pusher struct{ w http.ResponseWriter }

func (p pusher) Write(part []byte) (int, error) { return len(part), push(p.w, part) }
