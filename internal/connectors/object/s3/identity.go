package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

const webIdentity = "assume_role_with_web_identity"

var errNoCaller = errors.New("no AWS credentials were found with which to assume role_arn")

func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }

// An identity is the places to ask for credentials, in order.
type identity []aws.CredentialsProvider

// Retrieve returns credentials with no keys if there are none to be found.
func (i identity) Retrieve(ctx context.Context) (aws.Credentials, error) {
	for _, source := range i {
		if keys, err := source.Retrieve(ctx); errors.Is(err, errNoCaller) {
			return keys, errNoCaller
		} else if err != nil {
			return keys, fmt.Errorf("cannot get AWS credentials: %s", explain(err).Error()) // A missing token file is not a missing object.
		} else if keys.HasKeys() {
			return keys, nil
		}
	}
	return aws.Credentials{}, nil
}

func (s *settings) identity(ctx context.Context, shared aws.Config) (identity, error) {
	var base identity
	var err error
	switch {
	case strings.EqualFold(s.signature, "unsigned"):
		return nil, nil
	case s.keyID != "":
		base = identity{credentials.NewStaticCredentialsProvider(s.keyID, s.secret, s.token)}
	case s.chain != "":
		base, err = s.readChain(ctx, shared)
	case aws.IsCredentialsProvider(shared.Credentials, (*ec2rolecreds.Provider)(nil)):
		base = identity{&instanceRole{source: shared.Credentials}}
	default:
		base = identity{shared.Credentials}
	}
	if err != nil || s.role.RoleARN == "" {
		return base, err
	}
	role := s.role
	role.Duration, role.RoleSessionName = time.Duration(s.roleSeconds)*time.Second, cmp.Or(role.RoleSessionName, "pintail")
	if s.method == webIdentity {
		env, err := config.NewEnvConfig()
		file := cmp.Or(s.tokenFile, env.WebIdentityTokenFilePath)
		if err == nil && file == "" {
			err = errors.New("a web identity needs assume_role_with_web_identity_token_file, or AWS_WEB_IDENTITY_TOKEN_FILE")
		}
		return identity{s.webRole(shared, role, file)}, err
	}
	role.Client = s.sts(shared, aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		keys, err := base.Retrieve(ctx)
		if err == nil && !keys.HasKeys() {
			err = errNoCaller
		}
		return keys, err
	}))
	assumed := stscreds.NewAssumeRoleProvider(role.Client, role.RoleARN, func(o *stscreds.AssumeRoleOptions) { *o = role })
	return identity{aws.NewCredentialsCache(assumed, renewEarly)}, nil
}

func (s *settings) sts(shared aws.Config, caller aws.CredentialsProvider) *sts.Client {
	return sts.NewFromConfig(shared, func(o *sts.Options) {
		if o.Credentials = caller; s.stsEndpoint != "" {
			o.BaseEndpoint = &s.stsEndpoint
		}
	})
}

func (s *settings) webRole(shared aws.Config, role stscreds.AssumeRoleOptions, tokenFile string) aws.CredentialsProvider {
	assumed := stscreds.NewWebIdentityRoleProvider(s.sts(shared, nil), role.RoleARN, stscreds.IdentityTokenFile(tokenFile),
		func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName, o.Duration, o.Policy, o.PolicyARNs = role.RoleSessionName, role.Duration, role.Policy, role.PolicyARNs
		})
	return aws.NewCredentialsCache(assumed, renewEarly)
}

// readChain follows an order in DuckDB's terms, such as env;config;instance.
func (s *settings) readChain(ctx context.Context, shared aws.Config) (identity, error) {
	var env config.EnvConfig
	var profile config.SharedConfig
	for _, source := range shared.ConfigSources {
		switch source := source.(type) {
		case config.EnvConfig:
			env = source
		case config.SharedConfig:
			profile = source
		}
	}
	inProfile := map[string]bool{
		"config":  profile.Credentials.HasKeys() || profile.RoleARN != "",
		"sts":     profile.RoleARN != "",
		"sso":     profile.SSOSessionName != "" || profile.SSOStartURL != "",
		"process": profile.CredentialProcess != "",
	}
	var chain identity
	for name := range strings.SplitSeq(strings.ToLower(s.chain), ";") {
		name = strings.TrimSpace(name)
		if err := oneOf("credential_chain", name, "env", "config", "sts", "web_identity", "sso", "process", "instance"); err != nil {
			return nil, err
		}
		switch {
		case name == "env" && env.Credentials.HasKeys():
			chain = append(chain, credentials.StaticCredentialsProvider{Value: env.Credentials})
		case name == "instance":
			chain = append(chain, &instanceRole{source: aws.NewCredentialsCache(ec2rolecreds.New(), renewEarly)})
		case (name == "sts" || name == "web_identity") && env.WebIdentityTokenFilePath != "":
			role := stscreds.AssumeRoleOptions{RoleARN: env.RoleARN, RoleSessionName: env.RoleSessionName}
			chain = append(chain, s.webRole(shared, role, env.WebIdentityTokenFilePath))
		case inProfile[name]:
			named, err := s.load(ctx, profile.Profile) // Naming a profile puts it before the environment.
			if err != nil {
				return nil, err
			}
			chain = append(chain, named.Credentials)
		}
	}
	return chain, nil
}

// An instanceRole asks EC2's metadata service, which most machines do not have.
type instanceRole struct {
	source aws.CredentialsProvider

	mu       sync.Mutex
	answered bool
	askAgain time.Time
}

// Retrieve takes a failure to mean that there is no role, unless there has been one.
func (r *instanceRole) Retrieve(ctx context.Context) (aws.Credentials, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.answered {
		return r.source.Retrieve(ctx)
	}
	if time.Now().Before(r.askAgain) {
		return aws.Credentials{}, nil
	}
	brief, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	keys, err := r.source.Retrieve(brief)
	if r.answered = err == nil; ctx.Err() == nil {
		r.askAgain = time.Now().Add(time.Minute)
	}
	return keys, ctx.Err()
}
