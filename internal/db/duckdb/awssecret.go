package duckdb

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/database/sqltext"
	"github.com/pintail-data/pintail/internal/connectors/object/s3"
)

// An s3Secret shares a duckdb_aws connection's access with DuckDB's extensions.
type s3Secret struct {
	keys   *awsKeys
	conn   connection.Connection
	notify func(string)
}

func (s *s3Secret) signature() string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf("%q %s", *s.keys, s.conn.JSON())
}

// create makes the secret. Only under the config strategy is a failure fatal.
func (s *s3Secret) create(ctx context.Context, control *link, hasAWSExtension bool) error {
	statement, err := s.statement(ctx, hasAWSExtension)
	if err == nil {
		err = control.exec(ctx, statement)
	}
	if err == nil {
		return nil
	}
	err = fmt.Errorf("the secret %s was not created: %w", s.keys.secretName, err)
	if s.keys.strategy == configStrategy || ctx.Err() != nil {
		return err
	}
	s.notify("Warning: " + err.Error())
	return nil
}

// statement leaves the chain to the aws extension if it is there, and otherwise
// gives DuckDB the keys that the chain has now.
func (s *s3Secret) statement(ctx context.Context, hasAWSExtension bool) (string, error) {
	clauses := []string{"TYPE s3"}
	add := func(name, value string) {
		if value != "" {
			clauses = append(clauses, name+" "+sqltext.Quote(value))
		}
	}
	var access s3.Access
	var err error
	if hasAWSExtension && s.keys.strategy != configStrategy {
		anonymous := s.conn
		anonymous.Extra = with(anonymous.Extra, "unsigned", "config_kwargs", "signature_version")
		access, err = s3.Resolve(ctx, anonymous)
		clauses = append(clauses, "PROVIDER credential_chain", "REFRESH 'auto'")
		add("CHAIN", s.keys.chain)
	} else {
		access, err = requireCredentials(ctx, s.conn)
		clauses = append(clauses, "PROVIDER config")
		add("KEY_ID", access.AccessKeyID)
		add("SECRET", access.SecretAccessKey)
		add("SESSION_TOKEN", access.SessionToken)
	}
	add("REGION", access.Region)
	if scheme, address, isSet := strings.Cut(access.Endpoint, "://"); isSet {
		add("ENDPOINT", strings.TrimRight(address, "/"))
		add("URL_STYLE", "path")
		if strings.EqualFold(scheme, "http") {
			clauses = append(clauses, "USE_SSL false")
		}
	}
	return fmt.Sprintf("CREATE OR REPLACE SECRET %s (%s)", sqltext.QuoteName(s.keys.secretName), strings.Join(clauses, ", ")), err
}

func requireCredentials(ctx context.Context, conn connection.Connection) (s3.Access, error) {
	access, err := s3.Resolve(ctx, conn)
	if err == nil && !access.HasKeys() {
		err = errors.New("no AWS credentials were found; give some, or set credential_strategy to none")
	}
	return access, err
}
