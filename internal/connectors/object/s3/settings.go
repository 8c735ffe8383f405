package s3

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
)

// settings are the fields of an aws connection.
type settings struct {
	keyID, secret, token string
	profile, chain       string

	role                          stscreds.AssumeRoleOptions
	roleSeconds                   int
	method, federation, tokenFile string

	region, endpoint, stsEndpoint string
	verify                        string
	proxies                       struct{ http, https string }

	signature, addressing, retryMode string
	retries, attempts, connections   int
	connectSeconds, readSeconds      float64
}

func readSettings(conn connection.Connection) (*settings, error) {
	s := &settings{retries: 7, connections: 128, connectSeconds: 10, readSeconds: 60}
	var s3Endpoint, fallbackRegion string
	err := readFields("", conn.Extra, map[string]any{
		"aws_access_key_id":     &s.keyID,
		"aws_secret_access_key": &s.secret,
		"aws_session_token":     &s.token,
		"profile_name":          &s.profile,
		"credential_chain":      &s.chain,
		"region_name":           &s.region,
		"endpoint_url":          &s.endpoint,
		"verify":                &s.verify,

		"role_arn":           &s.role.RoleARN,
		"assume_role_method": &s.method,
		"assume_role_with_web_identity_federation": &s.federation,
		"assume_role_with_web_identity_token_file": &s.tokenFile,
		"assume_role_kwargs.RoleSessionName":       &s.role.RoleSessionName,
		"assume_role_kwargs.DurationSeconds":       &s.roleSeconds,
		"assume_role_kwargs.ExternalId":            &s.role.ExternalID,
		"assume_role_kwargs.Policy":                &s.role.Policy,
		"assume_role_kwargs.PolicyArns":            &s.role.PolicyARNs,
		"assume_role_kwargs.SourceIdentity":        &s.role.SourceIdentity,
		"assume_role_kwargs.Tags":                  &s.role.Tags,
		"assume_role_kwargs.TransitiveTagKeys":     &s.role.TransitiveTagKeys,

		"service_config.s3.endpoint_url":  &s3Endpoint,
		"service_config.sts.endpoint_url": &s.stsEndpoint,

		"config_kwargs.region_name":                &fallbackRegion,
		"config_kwargs.signature_version":          &s.signature,
		"config_kwargs.s3.addressing_style":        &s.addressing,
		"config_kwargs.retries.mode":               &s.retryMode,
		"config_kwargs.retries.max_attempts":       &s.retries,
		"config_kwargs.retries.total_max_attempts": &s.attempts,
		"config_kwargs.max_pool_connections":       &s.connections,
		"config_kwargs.connect_timeout":            &s.connectSeconds,
		"config_kwargs.read_timeout":               &s.readSeconds,
		"config_kwargs.proxies.http":               &s.proxies.http,
		"config_kwargs.proxies.https":              &s.proxies.https,
	})
	if err != nil {
		return nil, err
	}
	if conn.Host != "" || conn.Port != 0 {
		return nil, errors.New("an aws connection has no host or port; put the service's URL in the extra endpoint_url")
	}
	if conn.Login != "" || conn.Password != "" {
		s.keyID, s.secret = conn.Login, conn.Password
	}
	s.endpoint, s.region = cmp.Or(s3Endpoint, s.endpoint), cmp.Or(s.region, fallbackRegion)
	s.attempts = cmp.Or(s.attempts, s.retries+1)
	return s, s.check()
}

func (s *settings) check() error {
	switch {
	case (s.keyID == "") != (s.secret == "") || s.token != "" && s.keyID == "":
		return errors.New("an access key needs both its id, in login, and its secret, in password")
	case s.role.RoleARN == "" && s.method == webIdentity:
		return errors.New("assume_role_method needs a role_arn")
	case min(s.connectSeconds, s.readSeconds) <= 0 || min(s.attempts, s.connections) < 1:
		return errors.New("the timeouts and counts in config_kwargs must be above 0")
	}
	return errors.Join(
		oneOf("assume_role_method", s.method, "assume_role", webIdentity),
		oneOf("assume_role_with_web_identity_federation", s.federation, "file"),
		oneOf("signature_version", strings.ToLower(s.signature), "s3v4", "v4", "unsigned"),
		oneOf("addressing_style", s.addressing, "auto", "path", "virtual"),
		oneOf("the mode of retries", s.retryMode, "legacy", "standard", "adaptive"),
		checkURL("endpoint_url", s.endpoint),
		checkURL("the endpoint_url of sts", s.stsEndpoint),
	)
}

func oneOf(name, value string, supported ...string) error {
	if value == "" || slices.Contains(supported, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not supported; use %s", name, value, strings.Join(supported, " or "))
}

func checkURL(name, text string) error {
	parsed, err := url.Parse(text)
	if text == "" || err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && parsed.User == nil {
		return nil
	}
	return fmt.Errorf("%s must be of the form https://host:port or http://host:port", name)
}

// readFields stores each value through the pointer that has its dotted name.
func readFields(prefix string, values *dag.Object, fields map[string]any) error {
	for key, value := range values.All() {
		name, known := prefix+key, namesUnder(prefix, fields)
		var err error
		switch field, isField := fields[name]; {
		case value == nil || value == "":
		case !slices.Contains(known, key):
			err = fmt.Errorf("the extra %q is not supported%s", name, suggest.Hint(key, known))
		case isField:
			if decode(value, field) != nil {
				err = fmt.Errorf("the extra %q has the wrong type of value", name)
			}
		default:
			parsed, _ := dag.ParseJSON(asJSON(value)) // What is not JSON is not a map either.
			nested, isMap := parsed.(*dag.Object)
			if !isMap {
				return fmt.Errorf("the extra %q must be a map", name)
			}
			err = readFields(name+".", nested, fields)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func namesUnder(prefix string, fields map[string]any) []string {
	names := map[string]bool{}
	for dotted := range fields {
		if rest, isUnder := strings.CutPrefix(dotted, prefix); isUnder {
			name, _, _ := strings.Cut(rest, ".")
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func decode(value, field any) error {
	text := asJSON(value)
	switch field := field.(type) {
	case *string:
		*field = string(text)
	case **string:
		*field = new(string(text))
	default:
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		return decoder.Decode(field)
	}
	return nil
}

// asJSON leaves text as it is, since a URI writes numbers and maps that way.
func asJSON(value any) []byte {
	if text, isText := value.(string); isText {
		return []byte(text)
	}
	return dag.AppendJSON(nil, value)
}
