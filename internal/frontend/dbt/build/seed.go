package build

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/frontend/dbt/compile"
	"github.com/pintail-data/pintail/internal/frontend/dbt/manifest"
)

func (j *job) seed() error {
	columns, err := SeedColumns(j.node)
	if err != nil {
		return err
	}
	file := j.node.At.File
	if j.node.Code != "" { // The run has the file as it was.
		file = j.Scratch + "/" + compile.MD5(j.node.ID) + ".csv"
		if err := errors.Join(os.MkdirAll(j.Scratch, 0o700), os.WriteFile(file, []byte(j.node.Code), 0o600)); err != nil {
			return err
		}
		defer func() { _ = os.Remove(file) }()
	}
	var definitions []string
	for _, column := range columns {
		definitions = append(definitions, sqltext.QuoteName(column.Name)+" "+column.Type)
	}
	if err := j.exec("create or replace table %s (%s)", j.this, strings.Join(definitions, ", ")); err != nil {
		return err
	}
	return j.noteRows(j.Conn.Query(j.ctx, fmt.Sprintf("copy %s from %s (format csv, header true, delimiter %s)",
		j.this, sqltext.Quote(file), sqltext.Quote(j.config("delimiter", ",")))))
}

// SeedColumns gives a seed's columns, with dbt's types wherever those lose nothing.
func SeedColumns(n *manifest.Node) ([]dag.Column, error) {
	var source io.Reader = strings.NewReader(n.Code)
	if n.Code == "" {
		file, err := os.Open(n.At.File)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = bufio.NewReader(file)
	}
	reader := csv.NewReader(source)
	if reader.LazyQuotes = true; n.Config.Text("delimiter") != "" {
		reader.Comma, _ = utf8.DecodeRuneInString(n.Config.Text("delimiter"))
	}
	names, err := reader.Read()
	if err != nil {
		return nil, fmt.Errorf("the seed has no header: %w", err)
	}
	guesses := make([]guess, len(names))
	for reader.ReuseRecord = true; ; {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, placedError{bad.Err, dag.Position{File: n.At.File, Line: bad.Line, Column: 1}}
		} else if err != nil {
			return nil, err
		}
		for i, text := range record {
			guesses[i].see(text)
		}
	}
	columns := make([]dag.Column, len(names))
	for i, name := range names {
		columns[i] = dag.Column{Name: strings.TrimPrefix(name, "\uFEFF"), Type: guesses[i].String()}
		if given := textAt(n.Config["column_types"], columns[i].Name); given != "" {
			columns[i].Type = given
		}
	}
	return columns, nil
}

// A guess is what the values of a column have been so far.
type guess struct {
	// kind is empty until there is a value.
	kind string
	// whole and scale are the most digits before and after a number's point.
	whole, scale int
	// isLong says that a number has more digits than a double keeps.
	isLong, isFloat, pastInteger, pastBigint, hasOffset bool
}

var number = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?(0|[1-9]\d*)?(?:\.(\d*?)0*)?([eE][+-]?\d+)?$`) })

func (g *guess) see(text string) {
	if text == "" || g.kind == "VARCHAR" {
		return
	}
	if kind := g.kindOf(strings.TrimSpace(text)); g.kind == "" || g.kind == kind {
		g.kind = kind
	} else {
		g.kind = "VARCHAR"
	}
}

func (g *guess) kindOf(text string) string {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		parts := number().FindStringSubmatch(text)
		if parts == nil { // Such as 007, which is no number to its owner.
			return "VARCHAR"
		}
		const doubleDigits = 17
		g.whole, g.scale = max(g.whole, len(parts[1])), max(g.scale, len(parts[2]))
		g.isLong = g.isLong || parts[3] == "" && len(strings.Trim(parts[1]+parts[2], "0")) > doubleDigits
		g.isFloat = g.isFloat || parts[3] != "" && (value != math.Trunc(value) || math.Abs(value) > math.MaxInt32)
		g.pastInteger = g.pastInteger || value > math.MaxInt32 || value < math.MinInt32
		g.pastBigint = g.pastBigint || math.Abs(value) >= math.MaxInt64
		return "number"
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return "BOOLEAN"
	}
	for _, form := range [][2]string{{"2006-1-2", "DATE"}, {"2006-1-2 15:04:05", "TIMESTAMP"}, {"2006-01-02T15:04:05", "ISO"}, {time.RFC3339, "ISO"}, {"2006-01-02T15:04:05Z0700", "ISO"}} {
		if moment, err := time.Parse(form[0], text); err == nil && (form[1] == "ISO" || !strings.Contains(text, ".")) {
			_, offset := moment.Zone()
			g.hasOffset = g.hasOffset || offset != 0
			return form[1]
		}
	}
	return "VARCHAR"
}

func (g *guess) String() string {
	const mostDigits = 38
	switch {
	case g.kind == "ISO" && g.hasOffset:
		return "TIMESTAMPTZ"
	case g.kind == "ISO":
		return "TIMESTAMP"
	case g.kind != "number" && g.kind != "":
		return g.kind
	case g.isFloat || g.scale > 0 && !g.isLong:
		return "DOUBLE"
	case g.whole+g.scale > mostDigits:
		return "VARCHAR"
	case g.scale > 0:
		return fmt.Sprintf("DECIMAL(%d,%d)", mostDigits, g.scale)
	case g.pastBigint:
		return "HUGEINT"
	case g.pastInteger:
		return "BIGINT"
	}
	return "INTEGER"
}
