package pgvalue_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pintail-data/pintail/internal/db/duckdb"
	"github.com/pintail-data/pintail/internal/db/gateway/pgvalue"
	"github.com/pintail-data/pintail/internal/db/postgres/postgrestest"
)

// encode gives the type of an expression, and its value in a format.
func encode(ctx context.Context, expression string, binary bool, args ...any) (oid uint32, value []byte, err error) {
	conn, err := duckdb.ConnectEmpty()
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = conn.Close() }()
	encoder := pgvalue.Encoder{Binary: []bool{binary}, Zone: time.UTC}
	var row pgproto3.DataRow
	err = conn.Run(ctx, "SELECT "+expression, args, &duckdb.VectorSink{
		Start: func(columns []duckdb.Column) error {
			encoder.Columns = columns
			return nil
		},
		Chunk: func(vectors []duckdb.Vector, _ uint64) error {
			encoder.Load(vectors)
			message, err := encoder.AppendRow(nil, 0)
			return errors.Join(err, row.Decode(message[5:]))
		},
	})
	if err != nil {
		return 0, nil, err
	}
	return pgvalue.TypeOf(encoder.Columns[0].Type).OID, row.Values[0], nil
}

// values has, for each of DuckDB's types, values as PostgreSQL prints them.
var values = map[string][]string{
	"BOOLEAN": {"t", "f"}, "TINYINT": {"-128", "127"}, "SMALLINT": {"-32768"}, "INTEGER": {"-2147483648", "0"},
	"BIGINT": {"-9223372036854775808"}, "UTINYINT": {"255"}, "USMALLINT": {"65535"}, "UINTEGER": {"4294967295"},
	"UBIGINT": {"18446744073709551615", "0", "10000"}, "HUGEINT": {"-170141183460469231731687303715884105728"},
	"UHUGEINT": {"340282366920938463463374607431768211455"}, "BIGNUM": {"-1000000000000000000000000000000000000000000001", "0"},
	"DECIMAL(4,4)": {"-0.9999", "0.0000"}, "DECIMAL(9,0)": {"100000000"}, "DECIMAL(18,18)": {"-0.999999999999999999", "0.000000000000000001"},
	"DECIMAL(38,10)": {"-9999999999999999999999999999.9999999999", "0.0000000100", "0.0000000000"},
	"FLOAT":          {"0.1", "3.4028235e+38", "1e+06", "NaN", "-Infinity"},
	"DOUBLE":         {"0.30000000000000004", "1.7976931348623157e+308", "5e-324", "1e+15", "0.0001", "1e-05", "-0", "Infinity"},
	"VARCHAR":        {"", "NULL", `a "b", {c} \`, "🦆 is longer than twelve bytes"}, "ENUM('a', 'b c')": {"b c"},
	"BIT": {"0", "101000001"}, "UUID": {"00000000-0000-0000-0000-000000000001", "ffffffff-0000-4000-8000-000000000001"},
	"JSON": {`{"a": [1.10, null]}`}, "DATE": {"1969-12-31", "0001-01-01", "294247-01-10", "infinity", "-infinity"},
	"TIME": {"00:00:00", "23:59:59.999999", "24:00:00"}, "TIME_NS": {"01:02:03.5"}, "TIMETZ": {"01:02:03.5+05:30", "00:00:00-15:59:59"},
	"TIMESTAMP":   {"1969-12-31 23:59:59.000001", "294247-01-10 04:00:54.775806", "infinity", "-infinity"},
	"TIMESTAMP_S": {"1900-01-01 00:00:10"}, "TIMESTAMP_MS": {"1969-12-31 23:59:59.001"}, "TIMESTAMP_NS": {"1969-12-31 23:59:59.25"},
	"TIMESTAMPTZ": {"2026-01-02 03:04:05.5+00", "infinity"},
	"INTERVAL":    {"00:00:00", "1 day", "-00:00:00.000001", "2 years 1 mon 3 days 100:00:00"},
}

// expressions are the values that DuckDB spells in another way.
var expressions = map[string]string{
	"INTERVAL '-13 months 2 days -1 hour'": "-1 years -1 mons +2 days -01:00:00",
	`'\x00\xFFa'::BLOB`:                    `\x00ff61`, "''::BLOB": `\x`, `['\x00'::BLOB]`: `{"\\x00"}`, "'0044-03-15 (BC)'::DATE": "0044-03-15 BC",
	"'0001-12-31 (BC) 01:02:03+00'::TIMESTAMPTZ": "0001-12-31 01:02:03+00 BC", "[]::INT[]": "{}", "[1, NULL]::INT[2]": "{1,NULL}",
	"{a: 1.10, b: [NULL, 'x']}": `{"a":1.10,"b":[null,"x"]}`, "[[1], [], NULL]": "[[1],[],null]", "MAP {'k': 18446744073709551615}": `{"k":18446744073709551615}`,
}

func TestValuesAreAsPostgreSQLWouldSendThem(t *testing.T) {
	server, err := postgrestest.Launch("", "fsync=off", "shared_buffers=16MB")
	if errors.Is(err, postgrestest.ErrNotInstalled) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	postgres, err := pgconn.Connect(t.Context(),
		fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?timezone=UTC", postgrestest.Login, postgrestest.Password, server.Port, postgrestest.Database))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = postgres.Close(t.Context()) }()
	// check has PostgreSQL read our text, and write it in both formats. Each must then do as a parameter too.
	check := func(expression string) string {
		oid, text, err := encode(t.Context(), expression, false)
		if err != nil {
			return err.Error()
		}
		for format := range int16(2) {
			_, ours, err := encode(t.Context(), expression, format == 1)
			theirs := postgres.ExecParams(t.Context(), "SELECT $1", [][]byte{text}, []uint32{oid}, nil, []int16{format}).Read()
			if err != nil || theirs.Err != nil || !bytes.Equal(ours, theirs.Rows[0][0]) && !bytes.Contains(text, []byte("NaN")) {
				t.Errorf("%s in format %d is %q, %v; PostgreSQL gives %q, %v", expression, format, ours, err, theirs.Rows, theirs.Err)
			}
			parameter, err := pgvalue.ReadParameter(pgtype.NewMap(), oid, format == 1, ours)
			_, back, backErr := encode(t.Context(), fmt.Sprintf(parameter.Form, "$1"), false, parameter.Value)
			if err != nil || !bytes.Equal(back, text) {
				t.Errorf("%s as a parameter in format %d is %q: %v, %v", expression, format, back, err, backErr)
			}
		}
		return string(text)
	}
	for kind, texts := range values {
		for _, want := range texts {
			expression := "CAST('" + want + "' AS " + kind + ")"
			if got := check(expression); got != want {
				t.Errorf("%s is %s", expression, got)
			}
			check("[" + expression + ", NULL]")
		}
	}
	for expression, want := range expressions {
		if got := check(expression); got != want {
			t.Errorf("%s is %s, want %s", expression, got, want)
		}
	}
}

func TestTheBinaryFormatNeverRounds(t *testing.T) {
	for expression, want := range map[string]string{
		"'2026-01-02 03:04:05.000000001'::TIMESTAMP_NS": "2026-01-02 03:04:05.000000001", "'03:04:05.123456789'::TIME_NS": "03:04:05.123456789",
		"'5877642-06-25 (BC)'::DATE": "5877642-06-25 BC", "'290309-12-22 (BC) 00:00:00'::TIMESTAMP": "290309-12-22 00:00:00 BC",
	} {
		if _, text, err := encode(t.Context(), expression, false); string(text) != want {
			t.Errorf("%s is %s, %v", expression, text, err)
		}
		if _, _, err := encode(t.Context(), expression, true); !errors.Is(err, pgvalue.ErrInexact) {
			t.Errorf("%s in binary gave %v", expression, err)
		}
	}
}
