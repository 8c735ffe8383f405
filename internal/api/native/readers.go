package native

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/pintail-data/pintail/internal/api/auth"
	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/internal/api/wire"
	"github.com/pintail-data/pintail/internal/db"
)

// asReader refuses a caller who may not read a connection, and reports whether
// reading it is all that they may do.
func (x *server) asReader(ctx context.Context, connID string) (bool, error) {
	caller := route.User(ctx)
	if caller.Role == auth.Admin {
		return false, nil
	}
	connID = cmp.Or(connID, db.DefaultConnID)
	user, err := x.scheduler.Store.User(ctx, caller.Name)
	if err == nil && !slices.Contains(user.Reads, connID) {
		err = route.Errorf(http.StatusForbidden, "this needs the role admin, or the right to read %s", connID)
	}
	return true, err
}

// mayQuery refuses a caller who may read no connection at all.
func (x *server) mayQuery(ctx context.Context) error {
	user, err := x.scheduler.Store.User(ctx, route.User(ctx).Name)
	if err == nil && auth.Role(user.Role) != auth.Admin && len(user.Reads) == 0 {
		err = route.Errorf(http.StatusForbidden, "this needs the role admin, or the right to read a connection")
	}
	return err
}

func (x *server) listTables(ctx context.Context, in *wire.TableFilter) (*wire.TableList, error) {
	isReader, err := x.asReader(ctx, in.ConnID)
	if err != nil {
		return nil, err
	}
	return x.service.Tables(ctx, in, isReader)
}
