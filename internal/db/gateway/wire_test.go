package gateway

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/internal/db/gateway/pgcatalog"
	"github.com/pintail-data/pintail/internal/db/gateway/pgvalue"
)

// FuzzMessages checks that no bytes crash the reading of messages, of their queries or of their parameters.
func FuzzMessages(f *testing.F) {
	seed, _ := (&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "ann"}}).Encode(nil)
	for _, message := range []pgproto3.FrontendMessage{
		&pgproto3.Query{String: "SELECT c.oid::pg_catalog.regclass FROM information_schema.tables c WHERE n OPERATOR(pg_catalog.~) 'x'"},
		&pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{23}},
		&pgproto3.Bind{Parameters: [][]byte{{0, 0, 0, 1, 0, 0, 0, 0}, []byte("{1,2}"), nil}},
		&pgproto3.Execute{}, &pgproto3.Sync{},
	} {
		seed, _ = message.Encode(seed)
	}
	f.Add(seed)
	types := pgtype.NewMap()
	f.Fuzz(func(_ *testing.T, data []byte) {
		w := &wire{backend: pgproto3.NewBackend(bytes.NewReader(data), nil)}
		w.backend.SetMaxBodyLen(maxLogin)
		for message, err := w.receiveStartup(); err == nil; message, err = w.receive() {
			switch message := message.(type) {
			case *pgproto3.Query:
				pgcatalog.Translate(message.String, "db")
			case *pgproto3.Bind:
				for _, value := range message.Parameters {
					for _, scalar := range pgvalue.Scalars {
						_, _ = pgvalue.ReadParameter(types, scalar.OID, true, value)
						_, _ = pgvalue.ReadParameter(types, scalar.ArrayOID, len(value)%2 == 0, value)
					}
				}
			}
		}
	})
}

// FuzzSession checks that no order of messages crashes a session, or upsets its count of what it keeps.
// Each line is a message, chosen by its first byte. The second names a statement or a portal.
func FuzzSession(f *testing.F) {
	f.Add("0 BEGIN\n1aFROM t WHERE n = ANY($1)\n2a{1,2}\n3a\n4a\n5a\n0 FETCH a\n6a\n7 ")
	f.Add("0 BEGIN; DECLARE c BINARY CURSOR FOR FROM t; SAVEPOINT s\n1bFETCH 2 c\n3b\n2b\n4b\n5b\n5b\n0 MOVE ALL c; CLOSE c; ROLLBACK TO s")
	f.Add("0 SET LOCAL TIME ZONE 'Asia/Tokyo'; SHOW timezone; RESET ALL; DEALLOCATE ALL; SELECT 1; SELECT 1; SELECT oid::regclass FROM pg_class")
	f.Add("0 BEGIN; SAVEPOINT s\n1aSELECT 1, 2 FROM missing\n2a\n4a\n7 \n0 ROLLBACK TO s\n4a\n5a")
	databases := newDatabases(f)
	f.Fuzz(func(t *testing.T, script string) {
		ctx, end := context.WithCancelCause(t.Context())
		defer end(nil)
		s, err := newSession(ctx, end, databases, Start{Database: "shop", Parameters: map[string]string{"statement_timeout": "1s"}}, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(script, "\n") {
			if len(line) >= 2 && !strings.Contains(line, "\x00") {
				_ = s.handle(messageOf(line[0], strings.TrimSpace(line[1:2]), line[2:]))
			}
		}
		s.close()
		if s.forgetStatements(); s.kept != 0 {
			t.Errorf("%d bytes are still counted", s.kept)
		}
	})
}

func messageOf(kind byte, name, text string) pgproto3.FrontendMessage {
	return [8]pgproto3.FrontendMessage{
		&pgproto3.Query{String: text}, &pgproto3.Parse{Name: name, Query: text},
		&pgproto3.Bind{PreparedStatement: name, DestinationPortal: name, Parameters: bytes.Fields([]byte(text))},
		&pgproto3.Describe{ObjectType: 'S', Name: name}, &pgproto3.Describe{ObjectType: 'P', Name: name},
		&pgproto3.Execute{Portal: name, MaxRows: 1}, &pgproto3.Close{ObjectType: 'P', Name: name}, &pgproto3.Sync{},
	}[kind%8]
}
