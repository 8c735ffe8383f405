package gateway

import (
	"bytes"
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
