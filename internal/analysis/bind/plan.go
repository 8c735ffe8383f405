package bind

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/boundplan"
	"github.com/pintail-data/pintail/internal/db/sqlbuild"
)

// plan gives the query's plan. DuckDB cannot write one that has parameters or
// scans of CSV or JSON, so then others stand in for them.
func (q *query) plan(ctx context.Context) (*boundplan.Plan, error) {
	plan, err := q.database.plan(ctx, q.text)
	if err == nil {
		return plan, nil
	}
	text, standInErr := q.withStandIns(ctx)
	if standInErr != nil || text == q.text {
		return nil, errors.Join(err, standInErr)
	}
	return q.database.plan(ctx, text)
}

func (d *scratch) plan(ctx context.Context, query string) (*boundplan.Plan, error) {
	text, err := d.value(ctx, boundplan.Statement(query))
	if err != nil {
		return nil, err
	}
	return boundplan.Parse(text)
}

// withStandIns gives the query with empty tables in place of files, and values in place of parameters.
func (q *query) withStandIns(ctx context.Context) (string, error) {
	var text strings.Builder
	tokens, copied := sqltext.Significant(q.text), 0
	for i := 0; i < len(tokens); i++ {
		var standIn string
		start := tokens[i].Offset
		if alias, last := fileAt(tokens, i); alias != "" {
			name := sqltext.Name{fmt.Sprint("_pintail_file_", i), alias}
			columns, err := q.database.describe(ctx, "FROM "+q.text[start:endOf(tokens[last])], nil)
			if err == nil {
				err = q.database.provide(ctx, []input{{name, &table{columns: columns}}}, nil)
			}
			if err != nil {
				return "", err
			}
			standIn, i = name.String(), last
		} else if number, last := parameterAt(tokens, i); 0 < number && number <= len(q.args) {
			standIn, i = "("+sqlbuild.Value(q.args[number-1]).String()+")", last
		} else {
			continue
		}
		text.WriteString(q.text[copied:start] + " " + standIn + " ")
		copied = endOf(tokens[i])
	}
	return text.String() + q.text[copied:], nil
}

func endOf(token sqltext.Token) int { return token.Offset + len(token.Text) }

// fileAt gives the name that DuckDB has for a read of files that starts at a token, and its last token.
func fileAt(tokens sqltext.Tokens, i int) (alias string, last int) {
	switch token := tokens[i]; {
	case token.IsString() && tokens.At(i-1).Is("FROM", "JOIN") && !tokens.At(i-2).Is("DISTINCT") && strings.Contains(token.Text, "."):
		alias, _, _ = strings.Cut(strings.TrimLeft(path.Base(token.Unquoted()), "."), ".")
		return alias, i
	case token.Kind == sqltext.Word && strings.HasPrefix(strings.ToLower(token.Text), "read_") && tokens.At(i+1).Is("("):
		return token.Text, i + 1 + len(outside(tokens[i+2:], ")")) + 1
	}
	return "", i
}

// parameterAt gives the number of a parameter such as $1, and its last token.
func parameterAt(tokens sqltext.Tokens, i int) (number, last int) {
	digits, isMarked := strings.CutPrefix(tokens[i].Text, "$")
	if !isMarked {
		return 0, i
	}
	if digits == "" {
		i++
		digits = tokens.At(i).Text
	}
	number, _ = strconv.Atoi(digits) // Anything else is no parameter.
	return number, i
}

// outside gives the tokens before the first of some keywords or symbols that is in no parentheses.
func outside(tokens sqltext.Tokens, ends ...string) sqltext.Tokens {
	depth := 0
	for i, token := range tokens {
		switch {
		case depth == 0 && token.Is(ends...):
			return tokens[:i]
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		}
	}
	return tokens
}
