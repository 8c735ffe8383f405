package gateway

import (
	"strings"

	"github.com/pintail-data/pintail/database/sqltext"
)

// commands are the statements that the session answers itself, by their first words.
var commands = []string{"BEGIN", "START", "COMMIT", "END", "ROLLBACK", "ABORT", "SAVEPOINT", "RELEASE", "SET", "RESET", "DISCARD", "DEALLOCATE", "UNLISTEN", "CLOSE"}

// command runs one of the commands, and returns its tag.
func (s *session) command(tokens sqltext.Tokens) (string, error) {
	verb, last := strings.ToUpper(tokens[0].Text), tokens[len(tokens)-1]
	switch {
	case verb == "ROLLBACK" && tokens.Has("TO"): // Nothing was written since any savepoint.
		if s.state == idle {
			return "", Errorf(noTransaction, "there is no transaction, and so no savepoint")
		}
		s.state = inTransaction
		return verb, nil
	case tokens[0].Is("COMMIT", "END", "ROLLBACK", "ABORT"):
		if verb = "COMMIT"; s.state == failed || tokens[0].Is("ROLLBACK", "ABORT") {
			verb = "ROLLBACK"
		}
		if s.endTransaction(); tokens.Has("CHAIN") && !tokens.Has("NO") {
			s.state = inTransaction
		}
		return verb, nil
	case s.state == failed:
		return "", errFailed
	}
	switch verb {
	case "BEGIN", "START":
		s.state, verb = inTransaction, "BEGIN"
	case "SET":
		return verb, s.set(tokens[1:])
	case "RESET":
		return verb, s.reset(settingName(tokens[1:]))
	case "CLOSE":
		return s.closeCursor(last)
	case "DISCARD":
		s.forgetStatements()
		return "DISCARD ALL", s.reset("all")
	case "DEALLOCATE":
		if s.closeStatement(last.Unquoted()); last.Is("ALL") {
			s.forgetStatements()
			verb += " ALL"
		}
	}
	return verb, nil
}

func (s *session) forgetStatements() {
	for name := range s.statements {
		s.closeStatement(name)
	}
}

// settingName reads the name that SHOW or RESET is given.
func settingName(tokens sqltext.Tokens) string {
	var name string
	for _, token := range tokens {
		name += strings.ToLower(token.Unquoted())
	}
	if name == "transactionisolationlevel" {
		return "transaction_isolation"
	}
	return name
}

func (s *session) set(tokens sqltext.Tokens) error {
	isLocal := tokens.At(0).Is("LOCAL")
	if isLocal || tokens.At(0).Is("SESSION") {
		tokens = tokens[1:]
	}
	if tokens.At(0).Is("TRANSACTION", "CHARACTERISTICS") {
		return nil // Each is read-only, with one snapshot.
	}
	name, rest := settingName(tokens[:min(1, len(tokens))]), tokens[min(1, len(tokens)):]
	if name == "time" && rest.At(0).Is("ZONE") {
		name, rest = "timezone", rest[1:]
	} else if name == "schema" {
		name = "search_path"
	}
	if rest.At(0).Is("=", "TO") {
		rest = rest[1:]
	}
	var value string
	for _, token := range rest {
		value += token.Unquoted()
	}
	if rest.At(0).Is("DEFAULT", "LOCAL") {
		value = s.settings.initial[name]
	}
	old := s.settings.values[name]
	if err := s.changeSetting(name, value); err != nil {
		return err
	}
	if _, isHidden := s.settings.outer[name]; isLocal && !isHidden {
		s.settings.outer[name] = old
	}
	return nil
}

func (s *session) changeSetting(name, value string) error {
	if s.tx != nil {
		clear(s.tx.made) // The catalog shows the settings.
	}
	return s.settings.set(name, value)
}

func (s *session) reset(name string) error {
	if name != "all" {
		return s.changeSetting(name, s.settings.initial[name])
	}
	for name := range ownSettings {
		_ = s.changeSetting(name, s.settings.initial[name]) // It was accepted before.
	}
	return nil
}

// showQuery turns a SHOW into a query of the catalog. What names no setting is left for the gate.
func showQuery(tokens sqltext.Tokens) (string, bool) {
	name := settingName(tokens[1:])
	query, found := map[string]string{
		"all":       "SELECT name, setting FROM pg_settings",
		"tables":    "SELECT relname AS name FROM pg_class WHERE relkind <> 'i' AND pg_table_is_visible(oid) ORDER BY 1",
		"alltables": "SELECT table_schema AS schema, table_name AS name FROM information_schema.tables ORDER BY 1, 2",
		"databases": "SELECT datname AS database_name FROM pg_database",
	}[name]
	return query, found
}
