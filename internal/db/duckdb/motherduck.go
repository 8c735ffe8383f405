package duckdb

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/db/sqlparse"
	"github.com/pintail-data/pintail/internal/lib/secret"
)

// motherDuckReaders take the parameters of a connection string as keys, which
// is what a URI's query turns them into.
func motherDuckReaders(parameters url.Values) map[string]func(any) error {
	readers := map[string]func(any) error{}
	for _, name := range []string{"attach_mode", "saas_mode", "session_name", "dbinstance_inactivity_ttl", "connection_timeout"} {
		readers[name] = func(value any) error {
			parameters.Set(name, fmt.Sprint(value))
			return nil
		}
	}
	return readers
}

func isMotherDuck(path string) bool {
	scheme, _, found := strings.Cut(path, ":")
	return found && (strings.EqualFold(scheme, "md") || strings.EqualFold(scheme, "motherduck"))
}

// onMotherDuck returns the connection string of a database, which may be one already.
func onMotherDuck(name string) string {
	if isMotherDuck(name) {
		return name
	}
	return "md:" + name
}

func motherDuckTarget(named, token string, overrides url.Values) (target, error) {
	_, rest, _ := strings.Cut(named, ":")
	name, query, _ := strings.Cut(rest, "?")
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return target{}, errors.New("what follows ? in the MotherDuck database is not of the form a=b&c=d")
	}
	token = strings.TrimSpace(cmp.Or(parameters.Get("motherduck_token"), parameters.Get("token"), token,
		os.Getenv("motherduck_token"), os.Getenv("MOTHERDUCK_TOKEN")))
	if token == "" {
		// Without one, the client would wait for a login in a browser.
		return target{}, errors.New("MotherDuck needs a token; put it in the connection's motherduck_token key, or in the motherduck_token environment variable")
	}
	maps.Copy(parameters, overrides)
	parameters.Del("token")
	parameters.Set("motherduck_token", token)
	return target{path: "md:" + name + "?" + parameters.Encode(), location: "md:" + name, token: token}, nil
}

// motherDuckKey stands for a file's path in the pool. Sessions with the same one
// share an instance, and others have no need to wait for them. It shows no token.
func (c *config) motherDuckKey() string {
	sum := sha256.Sum256([]byte(c.path + "\x00" + c.signature()))
	return fmt.Sprintf("%s (%x)", c.location, sum[:12])
}

// withoutToken takes the token out of an error.
func (t target) withoutToken(err error) error {
	if err == nil || t.token == "" {
		return err
	}
	hidden := strings.NewReplacer(t.token, secret.Hidden, url.QueryEscape(t.token), secret.Hidden).Replace(err.Error())
	if hidden == err.Error() {
		return err
	}
	return errors.New(hidden)
}

// run is link.run, with a token for an ATTACH of MotherDuck and with errors that show no secret.
func (c *conn) run(ctx context.Context, statement string, args []any, sink database.RowSink) error {
	config := c.source.config
	tokens := sqltext.Significant(statement)
	c.lease.instance.hints.observe(tokens, statement)
	if c.request.reader == nil && isCheckpoint(tokens) {
		defer c.source.driver.pool.outwaitReaders(c.lease, c.notify)()
	}
	var attached target
	if before, named, after, found := cutAttachedMotherDuck(statement, tokens); found && !c.hasMotherDuckToken(ctx) {
		var err error
		if attached, err = motherDuckTarget(named, config.token, nil); err != nil {
			return err
		}
		statement = before + sqltext.Quote(attached.path) + after
	}
	return attached.withoutToken(config.hide(c.link.run(ctx, statement, args, sink)))
}

// hasMotherDuckToken reports whether the instance was given one, as it opened or by SET.
func (c *conn) hasMotherDuckToken(ctx context.Context) bool {
	if isMotherDuck(c.source.config.path) {
		return true
	}
	isSet, err := c.value(ctx, "SELECT count(*) > 0 FROM duckdb_settings() WHERE name = 'motherduck_token' AND value <> ''")
	return err == nil && isSet == true
}

// cutAttachedMotherDuck cuts an ATTACH around the MotherDuck database that it names.
func cutAttachedMotherDuck(statement string, words sqltext.Tokens) (before, named, after string, found bool) {
	if !words.At(0).Is("ATTACH") {
		return "", "", "", false
	}
	opens := sqlparse.ParseTokens(sqltext.DuckDB, words).Opens
	if len(opens) == 0 || !isMotherDuck(opens[0].Type+":") && !isMotherDuck(opens[0].Path) {
		return "", "", "", false
	}
	path := words[slices.IndexFunc(words, sqltext.Token.IsString)]
	return statement[:path.Offset], onMotherDuck(path.Unquoted()), statement[path.Offset+len(path.Text):], true
}
