// Package mail has the mail operator.
package mail

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database"
	smtp "github.com/pintail-data/pintail/internal/connectors/mail"
	"github.com/pintail-data/pintail/operator"
)

// mostAttached bounds the memory that a mail takes. Servers refuse less than this.
const mostAttached = 100 << 20

// Mail sends one mail. Its result is the addresses that the server accepted.
type Mail struct {
	To          []string      `key:"mail" doc:"An address, or a list of them."`
	ConnID      string        `key:"conn_id" default:"smtp_default" doc:"The smtp connection."`
	Subject     string        `key:"subject" doc:"The subject. By default the DAG's and the task's ids."`
	Body        string        `key:"body" doc:"The message, as plain text."`
	Attach      []dag.Path    `key:"attach" doc:"Files or globs to attach."`
	Table       *database.SQL `key:"table" doc:"A table or a query, whose first 100 rows are shown in the message."`
	TableConnID string        `key:"table_conn_id" doc:"The database of table. By default the table's own, or duckdb_default."`
}

// Validate checks the addresses, so that a slip sends nothing.
func (m *Mail) Validate() error {
	if len(m.To) == 0 {
		return errors.New("mail needs an address")
	}
	return smtp.CheckAddresses(m.To)
}

// Effects gives the connection, the files and the table.
func (m *Mail) Effects(*operator.Task) (effects operator.Effects) {
	effects.SendsThrough = m.ConnID
	for _, file := range m.Attach {
		effects.Reads = append(effects.Reads, operator.File(file))
	}
	if m.Table != nil {
		effects.Databases, effects.Queries = []operator.Database{{ConnID: m.tableConnID()}}, []database.SQL{*m.Table}
	}
	return effects
}

// Run sends the mail.
func (m *Mail) Run(ctx context.Context, task *operator.Task) (any, error) {
	conn, err := task.Connections.Get(ctx, m.ConnID)
	if err != nil {
		return nil, err
	}
	if conn.Type != "smtp" {
		return nil, fmt.Errorf("connection %s has conn_type %q, and mail needs smtp; the database of table is table_conn_id", conn.ID, conn.Type)
	}
	message, err := m.compose(ctx, task)
	if err != nil {
		return nil, err
	}
	reached := map[string]bool{}
	err = smtp.Send(ctx, conn, message, reached)
	addresses := slices.Sorted(maps.Keys(reached))
	switch {
	case err != nil && len(addresses) > 0:
		return nil, operator.NoRetry(fmt.Errorf("connection %s: %w\nThe mail did go to %s, so it is not tried again", conn.ID, err, strings.Join(addresses, ", ")))
	case err != nil:
		return nil, fmt.Errorf("connection %s: %w", conn.ID, err)
	}
	fmt.Fprintf(task.Log, "Sent to %s\n", strings.Join(addresses, ", "))
	return addresses, nil
}

func (m *Mail) compose(ctx context.Context, task *operator.Task) (message smtp.Message, err error) {
	id := sha256.Sum256(fmt.Appendln(nil, task.RunKey, task.TaskID, task.MapIndex, task.Generation))
	message = smtp.Message{ID: fmt.Sprintf("%.16x", id), To: m.To, Subject: strings.Join(strings.Fields(m.Subject), " "), Body: m.Body}
	if message.Subject == "" {
		message.Subject = task.DagID + ": " + task.TaskID
	}
	if message.Attachments, err = m.readFiles(ctx, task); err != nil || m.Table == nil {
		return message, err
	}
	shown, err := m.readTable(ctx, task)
	if err != nil {
		return message, err
	}
	message.Body, message.HTML = shown.asText(m.Body), shown.asHTML(m.Body)
	return message, nil
}

func (m *Mail) readFiles(ctx context.Context, task *operator.Task) (attachments []smtp.Attachment, err error) {
	room := mostAttached
	for _, pattern := range m.Attach {
		files, err := task.Files.Expand(ctx, pattern)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, fmt.Errorf("attach: there is no file at %s", pattern)
		}
		for _, file := range files {
			reader, err := task.Files.Open(ctx, file.Path)
			if err != nil {
				return nil, err
			}
			content, err := io.ReadAll(io.LimitReader(reader, int64(room)+1))
			if err := errors.Join(err, reader.Close()); err != nil {
				return nil, err
			}
			if room -= len(content); room < 0 {
				return nil, fmt.Errorf("with %s the attachments are over 100 MiB; send a link instead", file.Path)
			}
			attachments = append(attachments, smtp.Attachment{Name: file.Path.Name(), Content: content})
		}
	}
	return attachments, nil
}
