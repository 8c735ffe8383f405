package remote

import (
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

func encodeSync(message plugin.Message) (*syncResponse, error) {
	if failure, ok := message.(plugin.TableError); ok {
		return &syncResponse{Error: (*tableError)(&failure)}, nil
	}
	request, err := encodeWrite(message)
	if request.DeleteStale != nil {
		return nil, errors.New("a source cannot ask for stale rows to be deleted")
	}
	return &syncResponse{Migrate: request.Migrate, Insert: request.Insert, DeleteRecord: request.DeleteRecord}, err
}

func encodeWrite(message plugin.Message) (request writeRequest, err error) {
	switch m := message.(type) {
	case plugin.MigrateTable:
		request.Migrate = &migrateTable{Force: m.Force}
		request.Migrate.Schema, err = encodeArrow(m.Schema)
	case plugin.Insert:
		request.Insert = &payload{}
		request.Insert.Stream, err = encodeArrow(m.Record.Schema(), m.Record)
	case plugin.DeleteStale:
		at := &timestamp{m.SyncTime.Unix(), int64(m.SyncTime.Nanosecond())}
		request.DeleteStale = &deleteStale{Table: m.Table, SourceName: m.SourceName, SyncTime: at}
	case plugin.DeleteRecord:
		request.DeleteRecord, err = encodeDeletion(m)
	default:
		err = fmt.Errorf("a destination cannot be sent a %T", m)
	}
	return request, err
}

func encodeDeletion(deletion plugin.DeleteRecord) (*deleteRecord, error) {
	encoded := &deleteRecord{Table: deletion.Table}
	for _, r := range deletion.Relations {
		encoded.Relations = append(encoded.Relations, relation(r))
	}
	for _, g := range deletion.Where {
		group := predicateGroup{Any: g.Any}
		for _, p := range g.Predicates {
			value, err := encodeArrow(p.Value.Schema(), p.Value)
			if err != nil {
				return nil, err
			}
			group.Predicates = append(group.Predicates, predicate{Column: p.Column, Value: value})
		}
		encoded.Where = append(encoded.Where, group)
	}
	return encoded, nil
}

func (d *decoder) sync(response syncResponse, emit func(plugin.Message) error) error {
	if response.Error != nil {
		return emit(plugin.TableError(*response.Error))
	}
	if response.Migrate != nil {
		response.Migrate.Force = false // That is not for a source to say.
	}
	return d.write(writeRequest{Migrate: response.Migrate, Insert: response.Insert, DeleteRecord: response.DeleteRecord}, emit)
}

func (d *decoder) write(request writeRequest, emit func(plugin.Message) error) error {
	switch stale := request.DeleteStale; {
	case request.Insert != nil:
		return d.records(request.Insert.Stream, func(record arrow.RecordBatch) error { return emit(plugin.Insert{Record: record}) })
	case request.Migrate != nil:
		schema, err := d.schema(request.Migrate.Schema)
		if err != nil {
			return err
		}
		return emit(plugin.MigrateTable{Schema: schema, Force: request.Migrate.Force})
	case request.DeleteRecord != nil:
		deletion, err := d.deletion(request.DeleteRecord)
		if err != nil {
			return err
		}
		return emit(deletion)
	case stale != nil && stale.SyncTime != nil:
		at := time.Unix(stale.SyncTime.Seconds, stale.SyncTime.Nanoseconds).UTC()
		return emit(plugin.DeleteStale{Table: stale.Table, SourceName: stale.SourceName, SyncTime: at})
	}
	return errors.New("a message is of a kind that Pintail does not know; use engine: cli")
}

func (d *decoder) deletion(encoded *deleteRecord) (plugin.DeleteRecord, error) {
	deletion := plugin.DeleteRecord{Table: encoded.Table}
	for _, r := range encoded.Relations {
		deletion.Relations = append(deletion.Relations, plugin.Relation(r))
	}
	for _, g := range encoded.Where {
		group := plugin.PredicateGroup{Any: g.Any}
		for _, p := range g.Predicates {
			var value arrow.RecordBatch
			if err := d.records(p.Value, func(record arrow.RecordBatch) error { value = record; return nil }); err != nil {
				return deletion, err
			}
			if p.Operator != 0 || value == nil || value.NumCols() == 0 || value.NumRows() == 0 {
				return deletion, fmt.Errorf("a deletion from %s does not test %s for equality with a value", encoded.Table, p.Column)
			}
			group.Predicates = append(group.Predicates, plugin.Predicate{Column: p.Column, Value: value})
		}
		deletion.Where = append(deletion.Where, group)
	}
	return deletion, nil
}
