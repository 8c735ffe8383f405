package airflow

import (
	"context"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
)

func (res *resources) addImport(r *route.Router, kind connection.Kind) {
	all := string(kind) + "s"
	route.Add(r, route.Spec{Method: "POST", Path: "/api/pintail/" + all + "/import", Summary: "Import " + all, Role: route.Admin},
		func(ctx context.Context, in *struct{ Body wire.Export }) (*route.Reply[wire.Imported], error) {
			res.changing.Lock()
			defer res.changing.Unlock()
			done, err := res.service.Import(ctx, kind, in.Body)
			route.Detail(ctx, "file %s", in.Body.Name)
			return &route.Reply[wire.Imported]{Body: done}, err
		})
}
