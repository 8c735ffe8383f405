package gcs

import (
	"context"
	"crypto"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Sign follows https://cloud.google.com/storage/docs/access-control/signing-urls-manually.
func (s *store) Sign(ctx context.Context, bucket, key string, valid time.Duration) (string, error) {
	const algorithm = "GOOG4-RSA-SHA256"
	if valid < time.Second || valid > 7*24*time.Hour {
		return "", errors.New("a signed URL lasts from 1 second to 7 days")
	}
	id, err := await(ctx, s.identity)
	if err != nil {
		return "", err
	}
	if id.signer == nil {
		return "", errors.New("signing a URL needs a service account: set key_path, keyfile_dict or impersonation_chain")
	}
	now := time.Now().UTC().Format("20060102T150405Z")
	scope := now[:8] + "/auto/storage/goog4_request"
	query := url.Values{
		"X-Goog-Algorithm": {algorithm}, "X-Goog-Credential": {id.email + "/" + scope}, "X-Goog-Date": {now},
		"X-Goog-Expires": {strconv.Itoa(int(valid.Seconds()))}, "X-Goog-SignedHeaders": {"host"},
	}
	if s.requesterPays {
		query.Set("userProject", id.project)
	}
	path := "/" + escape(bucket) + "/" + strings.ReplaceAll(escape(key), "%2F", "/")
	request := fmt.Sprintf("GET\n%s\n%s\nhost:%s\n\nhost\nUNSIGNED-PAYLOAD", path, query.Encode(), s.endpoint.Hostname())
	signature, err := id.signer(ctx, fmt.Appendf(nil, "%s\n%s\n%s\n%x", algorithm, now, scope, sha256.Sum256([]byte(request))))
	if err != nil {
		return "", err
	}
	return s.endpoint.String() + path + "?" + query.Encode() + "&X-Goog-Signature=" + hex.EncodeToString(signature), nil
}

func keySigner(pem []byte) func(context.Context, []byte) ([]byte, error) {
	return func(_ context.Context, text []byte) ([]byte, error) {
		key, err := jwt.ParseRSAPrivateKeyFromPEM(pem)
		if err != nil {
			return nil, fmt.Errorf("the service account's private_key: %w", err)
		}
		digest := sha256.Sum256(text)
		return key.Sign(nil, digest[:], crypto.SHA256)
	}
}
