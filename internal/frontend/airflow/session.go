package airflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/store"
)

// A session answers the requests of one child.
type session struct {
	*Runtime
	// attempt is nil while a file is parsed.
	attempt *attempt
	reply   []byte
	log     io.Writer
	// cleanups are called once the child is gone.
	cleanups []func()
}

func (s *session) runChild(ctx context.Context, job string, request any, log io.Writer) error {
	parent, err := s.parent()
	if err != nil {
		return err
	}
	text, err := json.Marshal(request)
	if err != nil {
		return err
	}
	s.log = log
	defer func() {
		for _, end := range s.cleanups {
			end()
		}
	}()
	return s.Host.Executor().Processes.Converse(ctx, parent, func(child *net.UnixConn) {
		// A task that is being stopped may need its connections, in on_kill.
		ctx := context.WithValue(context.WithoutCancel(ctx), askedByPython{}, true)
		_, _ = io.WriteString(child, s.key()) // The next write fails too.
		// How the child ends tells more than why it stopped listening.
		for err := writeFrame(child, 0, fields{"job": job, "request": text}, nil); err == nil; {
			err = s.serveOne(ctx, child)
		}
	}, log)
}

// key is the same for the jobs that may share an import of their file, as program/pintail_shared.py has them do.
func (s *session) key() string {
	if s.attempt == nil {
		return digestOf("")
	}
	return digestOf(s.attempt.Run.Key + s.attempt.definition.digest())
}

func (s *session) serveOne(ctx context.Context, child *net.UnixConn) error {
	id, body, err := readFrame(child)
	if err != nil {
		return err
	}
	var request message
	var response fields
	if err = msgpack.Unmarshal(body, &request); request.Type == "ResendLoggingFD" {
		return s.openSubprocessLog(child, id)
	} else if err == nil {
		response, err = s.answer(ctx, &request)
	}
	if err == nil {
		if err = writeFrame(child, id, response, nil); err == nil {
			return nil
		}
	}
	problem := fmt.Errorf("%s: %w", request.Type, err)
	if s.attempt != nil {
		// The SDK takes some failures for "not defined", so the log must have the cause.
		_, _ = fmt.Fprintln(s.attempt.task.Log, problem)
	}
	return writeFrame(child, id, nil, refusal("GENERIC_ERROR", fields{"message": problem.Error()}))
}

func refusal(kind string, detail fields) fields {
	return fields{"type": "ErrorResponse", "error": kind, "detail": detail}
}

// plainValue carries a value of Pintail's own in a response that the SDK can read.
func plainValue(of any) fields { return fields{"type": "XComResult", "key": "", "value": value{of}} }

func done(err error) (fields, error) { return fields{"type": "OKResponse", "ok": true}, err }

func (s *session) answer(ctx context.Context, m *message) (fields, error) {
	if m.PartitionKey != "" || m.PartitionPattern != "" || m.Extra.object().Len() > 0 {
		return nil, errors.New("partitions, and filters on an event's extra, are not supported")
	}
	switch m.Type {
	case "PintailReply":
		s.reply = []byte(m.Value.text())
		return nil, nil
	case "GetConnection":
		return s.connection(ctx, m.ConnID)
	case "GetVariable":
		text, err := s.Host.Executor().Connections.Variable(ctx, m.Key)
		if errors.Is(err, connection.ErrNotFound) {
			return refusal("VARIABLE_NOT_FOUND", fields{"key": m.Key}), nil
		}
		return fields{"type": "VariableResult", "key": m.Key, "value": text}, err
	case "GetVariableKeys":
		return s.variableKeys(ctx, m)
	case "PutVariable":
		return done(s.setVariable(ctx, m))
	case "DeleteVariable":
		return done(s.deleteVariable(ctx, m.Key))
	case "MaskSecret":
		s.mask(m.Name, m.Value.of)
		return nil, nil
	case "AwaitInputTask", "CreateHITLDetailPayload", "UpdateHITLDetail", "GetHITLDetailResponse":
		return nil, errors.New("human-in-the-loop tasks are not supported")
	}
	if s.attempt == nil {
		return nil, errors.New("only a task can ask for this, and not a file as it is parsed")
	}
	return s.attempt.answer(ctx, m)
}

func (s *session) connection(ctx context.Context, id string) (fields, error) {
	conn, err := s.Host.Executor().Connections.Get(ctx, id)
	if errors.Is(err, connection.ErrNotFound) {
		return refusal("CONNECTION_NOT_FOUND", fields{"conn_id": id}), nil
	} else if err != nil {
		return nil, err
	}
	result := fields{"type": "ConnectionResult", "conn_id": id, "conn_type": conn.Type}
	for name, field := range conn.Fields().All() {
		if extra, isObject := field.(*dag.Object); isObject && extra.Len() > 0 {
			result[name] = string(dag.AppendJSON(nil, extra))
		} else if !isObject && field != nil {
			result[name] = field
		}
	}
	return result, nil
}

func (s *session) variableKeys(ctx context.Context, m *message) (fields, error) {
	entries, err := s.Host.Executor().Connections.List(ctx, connection.Variables)
	keys := []any{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Key, m.Prefix) {
			keys = append(keys, entry.Key)
		}
	}
	page := slice(keys, &m.Offset, new(m.Offset+m.Limit), nil)
	return fields{"type": "VariableKeysResult", "keys": page, "total_entries": len(keys)}, err
}

func (s *session) setVariable(ctx context.Context, m *message) error {
	records, err := s.Host.Store(ctx)
	if err != nil {
		return err
	}
	s.Host.Executor().Connections.Mask(m.Key, m.Value.of)
	if err := records.SetSecret(ctx, connection.Variables, m.Key, m.Value.text()); err != nil {
		return err
	}
	// A write that nobody could read back would be lost silently.
	if text, err := s.Host.Executor().Connections.Variable(ctx, m.Key); err != nil {
		return err
	} else if text != m.Value.text() && s.attempt != nil {
		s.attempt.task.Notify(fmt.Sprintf("the variable %s is stored, but the environment or pintail.yaml defines it too, and comes first", m.Key))
	}
	return records.DescribeVariable(ctx, m.Key, m.Description)
}

func (s *session) deleteVariable(ctx context.Context, key string) error {
	records, err := s.Host.Store(ctx)
	if err == nil {
		err = records.DeleteSecret(ctx, connection.Variables, key)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// mask hides text that has no name, and whatever has a sensitive one.
func (s *session) mask(name string, secret any) {
	switch secret := secret.(type) {
	case string:
		if name == "" {
			s.Host.Executor().Masker.Add(secret)
		}
	case []any:
		for _, item := range secret {
			s.mask(name, item)
		}
	}
	s.Host.Executor().Connections.Mask(name, secret)
}
