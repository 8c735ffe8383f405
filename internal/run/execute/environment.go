package execute

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/effects"
	"github.com/pintail-data/pintail/internal/db"
	"github.com/pintail-data/pintail/operator"
)

// confine readies an operator to run in an environment, if there is one. Its
// local files move to the environment's folder, it gets copies of the inherited
// tables that it changes, and it is refused the main environment's databases
// and mail servers.
func (e *Executor) confine(ctx context.Context, op operator.Operator, task *operator.Task) error {
	env := e.Databases.Environment()
	if env == nil {
		return nil
	}
	declared := effects.Of(op, task)
	if id := declared.SendsThrough; id != "" && !env.Defines(ctx, id) {
		return operator.NoRetry(env.Refusal("the connection " + id))
	}
	if err := moveFiles(env, op, task, declared); err != nil {
		return err
	}
	prepare := func(request db.Request, work func(*db.Session) error) error {
		request.Notify = task.Notify
		session, err := e.Databases.Open(ctx, request)
		if err != nil {
			return err
		}
		return errors.Join(work(session), session.Close())
	}
	var err error
	for _, write := range declared.DeclaredWrites() {
		if write.Table.Name != "" && err == nil {
			err = prepare(declared.RequestFor(write.Table), func(s *db.Session) error {
				if err := s.CheckWritable(); err != nil || write.Mode == operator.Replace {
					return operator.NoRetry(err)
				}
				return s.CopyUp(ctx, write.Table)
			})
		}
	}
	if !declared.Incomplete {
		return err
	}
	// Other programs open the database themselves, so they see only its own tables, and nothing stops their writes.
	isOnlyRead := func(connID string) bool {
		return slices.ContainsFunc(declared.Databases, func(d operator.Database) bool { return d.OnlyRead && d.ConnID == connID })
	}
	for i, request := range declared.Requests() {
		if err == nil && (i >= len(declared.Databases) || !declared.Databases[i].OnlyRead) {
			err = prepare(request, func(s *db.Session) error { return operator.NoRetry(s.CheckWritable()) })
		}
	}
	for _, read := range declared.Reads {
		if read.Table.Name != "" && read.Table.File == "" && read.Table.Database == "" && !isOnlyRead(read.Table.ConnID) && err == nil {
			err = prepare(declared.RequestFor(read.Table), func(s *db.Session) error { return s.CopyUp(ctx, read.Table) })
		}
	}
	return err
}

// moveFiles has an operator write its local files in the environment's folder,
// and read from there those that the environment has written.
func moveFiles(env *db.Environment, op operator.Operator, task *operator.Task, declared effects.Effects) (err error) {
	replacePaths(reflect.ValueOf(op), func(path dag.Path) dag.Path {
		place := path.Location()
		if path.URL == "" || !place.IsLocal() {
			return path
		}
		own, isRead := env.OwnPath(place.Key), slices.Contains(declared.Reads, operator.File(path))
		isWritten := slices.ContainsFunc(declared.Writes, func(write operator.Write) bool {
			within, err := filepath.Rel(place.Key, write.Path.Location().Key)
			return write.Path == path || !isRead && write.Path.URL != "" && err == nil && filepath.IsLocal(within)
		})
		if copies, _ := filepath.Glob(filepath.Clean(own)); own == place.Key || !isWritten && (!isRead || copies == nil) {
			return path
		}
		if info, missing := os.Stat(place.Key); isWritten && missing == nil && info.IsDir() {
			err = errors.Join(err, os.MkdirAll(own, 0o777))
		}
		fmt.Fprintf(task.Log, "In the environment %s, %s is %s\n", env.Name, path.URL, own)
		path.URL = own
		return path
	})
	for _, write := range effects.Of(op, task).Writes {
		if place := write.Path.Location(); write.Path.URL != "" && place.IsLocal() && env.OwnPath(place.Key) != place.Key {
			return operator.NoRetry(fmt.Errorf("the environment %s may not write %s, and none of the task's keys is that path", env.Name, write.Path.URL))
		}
	}
	return err
}

// replacePaths changes the paths in an operator's keys.
func replacePaths(value reflect.Value, replace func(dag.Path) dag.Path) {
	switch value.Kind() {
	case reflect.Pointer:
		replacePaths(value.Elem(), replace)
	case reflect.Slice:
		for i := range value.Len() {
			replacePaths(value.Index(i), replace)
		}
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[dag.Path]() && value.CanSet() {
			value.Set(reflect.ValueOf(replace(value.Interface().(dag.Path))))
			return
		}
		for i := range value.NumField() {
			if field := value.Type().Field(i); field.Anonymous || field.Tag.Get("key") != "" {
				replacePaths(value.Field(i), replace)
			}
		}
	default:
	}
}
