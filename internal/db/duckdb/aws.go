package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/storage"
)

const (
	awsType          = "duckdb_aws"
	defaultAWSConnID = "aws_default"

	chainStrategy  = "credential_chain"
	configStrategy = "config"
	noStrategy     = "none"
)

// awsKeys are the keys that duckdb_aws adds to those of duckdb.
type awsKeys struct {
	// connID is empty if there is to be no aws connection.
	connID               string
	strategy, chain      string
	region, secretName   string
	endpoint, s3Endpoint string
}

func newAWSKeys(layers ...*dag.Object) *awsKeys {
	keys := &awsKeys{connID: defaultAWSConnID, secretName: "airflow_aws"}
	for _, layer := range layers {
		// Here alone, null does not mean the same as absent.
		if value, isSet := layer.Get("aws_conn_id"); isSet {
			keys.connID, _ = value.(string)
		}
	}
	return keys
}

func (a *awsKeys) readers() map[string]func(any) error {
	return map[string]func(any) error{
		"aws_conn_id":      readText(func(string) {}),
		"region_name":      readText(func(text string) { a.region = text }),
		"endpoint_url":     readText(func(text string) { a.endpoint = text }),
		"s3_endpoint_url":  readText(func(text string) { a.s3Endpoint = text }),
		"credential_chain": readText(func(text string) { a.chain = text }),
		"credential_strategy": func(value any) error {
			if a.strategy, _ = value.(string); !slices.Contains([]string{chainStrategy, configStrategy, noStrategy}, a.strategy) {
				return errors.New("must be credential_chain, config or none")
			}
			return nil
		},
		"secret_name": func(value any) error {
			if a.secretName, _ = value.(string); !isPlainName(a.secretName) {
				return errors.New("must be a plain name, such as airflow_aws")
			}
			return nil
		},
	}
}

// files returns the client for the paths in a session's SQL. It also completes
// the config from options, and so must come before the database opens.
func (c *config) files(ctx context.Context, options Options, notify func(string)) (*storage.Client, error) {
	c.placeExtensions(options.Home)
	if c.token != "" && options.Connections != nil {
		options.Connections.Mask("motherduck_token", c.token)
	}
	if c.aws == nil {
		return options.Files, nil
	}
	if notify == nil {
		notify = func(string) {}
	}
	conn, err := c.aws.connection(ctx, options.Connections, notify)
	if err == nil && slices.Contains(c.extensions, "httpfs") && c.aws.strategy != noStrategy {
		c.secret = &s3Secret{keys: c.aws, conn: conn, notify: notify}
	}
	if err == nil && c.aws.strategy == configStrategy && !hasCredentials(conn) {
		_, err = requireCredentials(ctx, conn)
	}
	if err != nil {
		return nil, err
	}
	return options.Files.WithDefault(conn), nil
}

// connection returns the aws connection that the keys amount to.
func (a *awsKeys) connection(ctx context.Context, connections *connection.Resolver, notify func(string)) (connection.Connection, error) {
	conn, err := a.named(ctx, connections)
	if err != nil {
		return conn, err
	}
	if a.strategy == "" && hasCredentials(conn) {
		notify(fmt.Sprintf("Warning: the credentials of %s are not used, since credential_strategy is not set. "+
			"Set it to config to use them, or to credential_chain to keep to the environment's.", conn.ID))
	}
	if a.strategy != configStrategy {
		conn = withoutCredentials(conn)
	}
	switch {
	case a.strategy == noStrategy:
		conn.Extra = with(conn.Extra, "unsigned", "config_kwargs", "signature_version")
	case a.strategy != configStrategy && a.chain != "":
		conn.Extra = with(conn.Extra, a.chain, "credential_chain")
	}
	if a.region != "" {
		conn.Extra = with(conn.Extra, a.region, "region_name")
	}
	if endpoint := cmp.Or(a.s3Endpoint, a.endpoint); endpoint != "" {
		conn.Extra = with(conn.Extra, endpoint, "service_config", "s3", "endpoint_url")
	}
	return conn, nil
}

// named returns the connection in aws_conn_id, or a blank one.
func (a *awsKeys) named(ctx context.Context, connections *connection.Resolver) (connection.Connection, error) {
	blank := connection.Connection{ID: awsType, Type: "aws"}
	if a.connID == "" {
		return blank, nil
	}
	conn, err := connections.Get(ctx, a.connID)
	switch {
	case errors.Is(err, connection.ErrNotFound) && a.connID == defaultAWSConnID:
		return blank, nil
	case err != nil:
		return conn, fmt.Errorf("aws_conn_id: %w", err)
	case conn.Type != blank.Type:
		return conn, fmt.Errorf("aws_conn_id must name an aws connection, and %s is of type %q", conn.ID, conn.Type)
	}
	return conn, nil
}

func hasCredentials(conn connection.Connection) bool {
	return conn.Login != "" || slices.ContainsFunc([]string{"aws_access_key_id", "role_arn", "profile_name"}, func(key string) bool {
		value, _ := conn.Extra.Get(key)
		return value != nil && value != ""
	})
}

func withoutCredentials(conn connection.Connection) connection.Connection {
	kept := new(dag.Object)
	for _, key := range []string{"region_name", "endpoint_url", "service_config", "verify", "config_kwargs"} {
		if value, isSet := conn.Extra.Get(key); isSet {
			kept.Set(key, value)
		}
	}
	conn.Login, conn.Password, conn.Extra = "", "", kept
	return conn
}

// with returns a copy of a map in which a path of keys leads to value.
func with(original, value any, path ...string) *dag.Object {
	old, _ := unpack(original).(*dag.Object)
	changed := new(dag.Object)
	for key, item := range old.All() {
		changed.Set(key, item)
	}
	if len(path) > 1 {
		inner, _ := old.Get(path[0])
		value = with(inner, value, path[1:]...)
	}
	return changed.Set(path[0], value)
}
