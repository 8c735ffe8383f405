package remote

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	pb "github.com/cloudquery/plugin-pb-go/pb/plugin/v3"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/pintail-data/pintail/internal/connectors/cloudquery/plugin"
)

var errUnknownMessage = errors.New("a message is of a kind that Pintail does not know; use engine: cli")

func encodeSync(message plugin.Message) (*pb.Sync_Response, error) {
	switch m := message.(type) {
	case plugin.MigrateTable:
		schema, err := pb.SchemaToBytes(m.Schema)
		return &pb.Sync_Response{Message: &pb.Sync_Response_MigrateTable{MigrateTable: &pb.Sync_MessageMigrateTable{Table: schema}}}, err
	case plugin.Insert:
		record, err := pb.RecordToBytes(m.Record)
		return &pb.Sync_Response{Message: &pb.Sync_Response_Insert{Insert: &pb.Sync_MessageInsert{Record: record}}}, err
	case plugin.DeleteRecord:
		where, relations, err := encodeDeletion(m)
		deletion := &pb.Sync_MessageDeleteRecord{TableName: m.Table, WhereClause: where, TableRelations: relations}
		return &pb.Sync_Response{Message: &pb.Sync_Response_DeleteRecord{DeleteRecord: deletion}}, err
	case plugin.TableError:
		failure := &pb.Sync_MessageError{TableName: m.Table, Error: strings.ToValidUTF8(m.Message, "?")} // Protobuf refuses other text.
		return &pb.Sync_Response{Message: &pb.Sync_Response_Error{Error: failure}}, nil
	}
	return nil, fmt.Errorf("a source cannot send a %T", message)
}

func encodeWrite(message plugin.Message) (*pb.Write_Request, error) {
	switch m := message.(type) {
	case plugin.MigrateTable:
		schema, err := pb.SchemaToBytes(m.Schema)
		migration := &pb.Write_MessageMigrateTable{Table: schema, MigrateForce: m.Force}
		return &pb.Write_Request{Message: &pb.Write_Request_MigrateTable{MigrateTable: migration}}, err
	case plugin.Insert:
		record, err := pb.RecordToBytes(m.Record)
		return &pb.Write_Request{Message: &pb.Write_Request_Insert{Insert: &pb.Write_MessageInsert{Record: record}}}, err
	case plugin.DeleteRecord:
		where, relations, err := encodeDeletion(m)
		deletion := &pb.Write_MessageDeleteRecord{TableName: m.Table, WhereClause: where, TableRelations: relations}
		return &pb.Write_Request{Message: &pb.Write_Request_DeleteRecord{DeleteRecord: deletion}}, err
	case plugin.DeleteStale:
		stale := &pb.Write_MessageDeleteStale{TableName: m.Table, SourceName: m.SourceName, SyncTime: timestamppb.New(m.SyncTime)}
		return &pb.Write_Request{Message: &pb.Write_Request_Delete{Delete: stale}}, nil
	}
	return nil, fmt.Errorf("a destination cannot be sent a %T", message)
}

func encodeDeletion(deletion plugin.DeleteRecord) (where []*pb.PredicatesGroup, relations []*pb.TableRelation, err error) {
	for _, r := range deletion.Relations {
		relations = append(relations, &pb.TableRelation{TableName: r.Table, ParentTable: r.Parent})
	}
	for _, g := range deletion.Where {
		group := &pb.PredicatesGroup{}
		if g.Any {
			group.GroupingType = pb.PredicatesGroup_OR
		}
		for _, p := range g.Predicates {
			value, err := pb.RecordToBytes(p.Value)
			if err != nil {
				return nil, nil, err
			}
			group.Predicates = append(group.Predicates, &pb.Predicate{Operator: pb.Predicate_EQ, Column: p.Column, Record: value})
		}
		where = append(where, group)
	}
	return where, relations, nil
}

func (d *decoder) sync(response *pb.Sync_Response, emit func(plugin.Message) error) error {
	switch m := response.Message.(type) {
	case *pb.Sync_Response_MigrateTable:
		return d.migrate(m.MigrateTable.Table, false, emit)
	case *pb.Sync_Response_Insert:
		return d.insert(m.Insert.Record, emit)
	case *pb.Sync_Response_DeleteRecord:
		return d.delete(m.DeleteRecord, emit)
	case *pb.Sync_Response_Error:
		return emit(plugin.TableError{Table: m.Error.TableName, Message: m.Error.Error})
	}
	return errUnknownMessage
}

func (d *decoder) write(request *pb.Write_Request, emit func(plugin.Message) error) error {
	switch m := request.Message.(type) {
	case *pb.Write_Request_MigrateTable:
		return d.migrate(m.MigrateTable.Table, m.MigrateTable.MigrateForce, emit)
	case *pb.Write_Request_Insert:
		return d.insert(m.Insert.Record, emit)
	case *pb.Write_Request_DeleteRecord:
		return d.delete(m.DeleteRecord, emit)
	case *pb.Write_Request_Delete:
		if stale := m.Delete; stale.SyncTime != nil {
			return emit(plugin.DeleteStale{Table: stale.TableName, SourceName: stale.SourceName, SyncTime: stale.SyncTime.AsTime()})
		}
	}
	return errUnknownMessage
}

func (d *decoder) migrate(stream []byte, force bool, emit func(plugin.Message) error) error {
	schema, err := d.schema(stream)
	if err != nil {
		return err
	}
	return emit(plugin.MigrateTable{Schema: schema, Force: force})
}

func (d *decoder) insert(stream []byte, emit func(plugin.Message) error) error {
	return d.records(stream, func(record arrow.RecordBatch) error { return emit(plugin.Insert{Record: record}) })
}

// A deleteMessage is a deletion in either a sync or a write.
type deleteMessage interface {
	GetTableName() string
	GetWhereClause() []*pb.PredicatesGroup
	GetTableRelations() []*pb.TableRelation
}

func (d *decoder) delete(encoded deleteMessage, emit func(plugin.Message) error) error {
	deletion := plugin.DeleteRecord{Table: encoded.GetTableName()}
	for _, r := range encoded.GetTableRelations() {
		deletion.Relations = append(deletion.Relations, plugin.Relation{Table: r.TableName, Parent: r.ParentTable})
	}
	for _, g := range encoded.GetWhereClause() {
		group := plugin.PredicateGroup{Any: g.GroupingType == pb.PredicatesGroup_OR}
		for _, p := range g.Predicates {
			var value arrow.RecordBatch
			if err := d.records(p.Record, func(record arrow.RecordBatch) error { value = record; return nil }); err != nil {
				return err
			}
			if p.Operator != pb.Predicate_EQ || value == nil || value.NumCols() == 0 || value.NumRows() == 0 {
				return fmt.Errorf("a deletion from %s does not test %s for equality with a value", deletion.Table, p.Column)
			}
			group.Predicates = append(group.Predicates, plugin.Predicate{Column: p.Column, Value: value})
		}
		deletion.Where = append(deletion.Where, group)
	}
	return emit(deletion)
}
