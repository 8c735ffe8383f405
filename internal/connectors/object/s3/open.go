// Package s3 is the object store for Amazon S3 and the services that speak its protocol.
package s3

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/connectors/object"
)

const defaultRegion = "us-east-1"

// Open makes a store from an aws connection. It is an object.Opener.
func Open(ctx context.Context, conn connection.Connection, _ dag.Location) (object.Store, error) {
	return open(ctx, conn)
}

// An Access is how a connection reaches S3, for a program that has its own client.
type Access struct {
	// Credentials have no keys if the access is anonymous.
	aws.Credentials
	// Endpoint is empty for AWS itself.
	Region, Endpoint string
}

// Resolve fetches the credentials that an aws connection stands for at present.
func Resolve(ctx context.Context, conn connection.Connection) (Access, error) {
	s, err := open(ctx, conn)
	if err != nil {
		return Access{}, err
	}
	options := s.client.Options()
	keys, err := s.identity.Retrieve(ctx)
	return Access{keys, options.Region, aws.ToString(options.BaseEndpoint)}, err
}

func open(ctx context.Context, conn connection.Connection) (*store, error) {
	s, err := readSettings(conn)
	if err != nil {
		return nil, err
	}
	shared, err := s.load(ctx, s.profile)
	if err != nil {
		return nil, err
	}
	who, err := s.identity(ctx, shared)
	if err != nil {
		return nil, err
	}
	client := s3.NewFromConfig(shared, func(o *s3.Options) {
		if s.endpoint != "" {
			o.BaseEndpoint = &s.endpoint
		}
		o.UsePathStyle = s.addressing == "path" || s.addressing != "virtual" && o.BaseEndpoint != nil
		// Many compatible stores refuse the newer checksums. All take Content-MD5.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return &store{client: client, identity: who}, nil
}

// load lays the settings over AWS's environment variables and shared files.
func (s *settings) load(ctx context.Context, profile string) (aws.Config, error) {
	client, err := s.httpClient()
	if err != nil {
		return aws.Config{}, err
	}
	shared, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(profile),
		config.WithRegion(s.region),
		config.WithDefaultRegion(defaultRegion),
		config.WithHTTPClient(client),
		config.WithRetryer(s.retryer),
		config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(renewEarly),
	)
	if missing, is := errors.AsType[config.SharedConfigProfileNotExistError](err); is {
		err = fmt.Errorf("there is no profile %q in the AWS config or credentials file", missing.Profile)
	}
	return shared, err
}

func (s *settings) httpClient() (*awshttp.BuildableClient, error) {
	trust, err := s.trust()
	if err != nil {
		return nil, err
	}
	return awshttp.NewBuildableClient().
		WithDialerOptions(func(dialer *net.Dialer) { dialer.Timeout = seconds(s.connectSeconds) }).
		WithTransportOptions(func(transport *http.Transport) {
			transport.TLSClientConfig, transport.Proxy = trust, s.proxy
			transport.MaxIdleConns, transport.MaxIdleConnsPerHost = s.connections, s.connections
			transport.ResponseHeaderTimeout = seconds(s.readSeconds)
			transport.DisableCompression = true
		}), nil
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }

// trust reads verify, which is a flag or a file of certificates.
func (s *settings) trust() (*tls.Config, error) {
	trust := &tls.Config{MinVersion: tls.VersionTLS12}
	if verify, err := strconv.ParseBool(cmp.Or(s.verify, "true")); err == nil {
		trust.InsecureSkipVerify = !verify
		return trust, nil
	}
	bundle, err := os.ReadFile(s.verify)
	if trust.RootCAs = x509.NewCertPool(); err != nil || !trust.RootCAs.AppendCertsFromPEM(bundle) {
		return nil, fmt.Errorf("verify must be true, false or a file of PEM certificates, and %s is none of these", s.verify)
	}
	return trust, nil
}

func (s *settings) proxy(request *http.Request) (*url.URL, error) {
	address := s.proxies.https
	if request.URL.Scheme == "http" {
		address = s.proxies.http
	}
	if address == "" {
		return http.ProxyFromEnvironment(request)
	}
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return parsed, nil
	}
	return &url.URL{Scheme: "http", Host: address}, nil
}

func (s *settings) retryer() aws.Retryer {
	standard := func(o *retry.StandardOptions) {
		o.MaxAttempts, o.Backoff = s.attempts, retry.BackoffDelayerFunc(backOff)
		o.RateLimiter = ratelimit.None // Its quota would fail a wide read that S3 only asked to slow down.
		o.Retryables = append(o.Retryables, retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}})
	}
	if s.retryMode == "adaptive" {
		return retry.NewAdaptiveMode(func(o *retry.AdaptiveModeOptions) { o.StandardOptions = append(o.StandardOptions, standard) })
	}
	return retry.NewStandard(standard)
}

// backOff waits longer after each attempt, and soon gives up on a server that does not answer.
func backOff(attempt int, err error) (time.Duration, error) {
	if _, unanswered := errors.AsType[*url.Error](err); unanswered && attempt >= 3 {
		return 0, err
	}
	longest := 50 * time.Millisecond << min(attempt, 8)
	return longest/2 + rand.N(longest/2), nil
}
