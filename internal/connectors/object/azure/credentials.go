package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/pintail-data/pintail/internal/connectors/object/cloud"
)

// connect makes a store with the first credentials that the account has.
func connect(a account, client *http.Client) (*store, error) {
	options := &service.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: client,
		Retry:     policy.RetryOptions{MaxRetries: retries, RetryDelay: 150 * time.Millisecond, ShouldRetry: cloud.Transient},
	}}
	s := &store{}
	var err error
	switch {
	case a.anonymous:
		s.service, err = service.NewClientWithNoCredential(a.endpoint, options)
	case a.tenant == "" && a.sas != "":
		s.service, err = service.NewClientWithNoCredential(a.endpoint+"?"+a.sas, options)
	case a.tenant == "" && a.key != "":
		key, keyErr := service.NewSharedKeyCredential(a.name, a.key)
		if keyErr != nil {
			return nil, errors.New("the account key is not base64: a SAS goes in sas_token, and a client secret needs tenant_id")
		}
		s.signer = func(_ context.Context, values sas.BlobSignatureValues) (sas.QueryParameters, error) {
			return values.SignWithSharedKey(key)
		}
		s.service, err = service.NewClientWithSharedKeyCredential(a.endpoint, key, options)
	default:
		tokens, tokensErr := a.tokens(azcore.ClientOptions{Transport: client})
		if tokensErr != nil {
			return nil, tokensErr
		}
		s.signer = s.signAsUser
		s.service, err = service.NewClient(a.endpoint, shortErrorCredential{tokens}, options)
	}
	return s, simplifyError(err)
}

func (a account) tokens(options azcore.ClientOptions) (azcore.TokenCredential, error) {
	// Microsoft's public directory cannot vouch for an authority of one's own.
	ownAuthority := os.Getenv("AZURE_AUTHORITY_HOST") != ""
	switch {
	case a.tenant != "" && (a.clientID == "" || a.clientSecret == ""):
		return nil, errors.New("with tenant_id, login must be a client id and password its secret")
	case a.tenant != "":
		return azidentity.NewClientSecretCredential(a.tenant, a.clientID, a.clientSecret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: ownAuthority})
	case a.managedID+a.workloadTenant != "" && os.Getenv("AZURE_FEDERATED_TOKEN_FILE") != "":
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: ownAuthority, ClientID: a.managedID, TenantID: a.workloadTenant,
		})
	case a.managedID != "":
		return azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{ClientOptions: options, ID: azidentity.ClientID(a.managedID)})
	}
	return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
		ClientOptions: options, DisableInstanceDiscovery: ownAuthority, TenantID: a.workloadTenant,
	})
}

// shortErrorCredential shortens a credential's errors, which run to a page.
type shortErrorCredential struct{ azcore.TokenCredential }

// GetToken implements azcore.TokenCredential.
func (s shortErrorCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := s.TokenCredential.GetToken(ctx, options)
	if err == nil || ctx.Err() != nil {
		return token, err
	}
	cause := firstLine(err.Error())
	if _, reason, found := strings.Cut(err.Error(), "AADSTS"); found {
		reason, _, _ = strings.Cut(reason, "Trace ID")
		cause = "AADSTS" + strings.TrimRight(strings.TrimSuffix(firstLine(reason), `\r\n`), `", `)
	} else if _, ambient := s.TokenCredential.(*azidentity.DefaultAzureCredential); ambient {
		cause = "no default credentials work here: give the connection some, or set anon for a public container"
	}
	return token, &cloud.StatusError{Status: http.StatusUnauthorized, Message: "signing in to Azure: " + cause}
}

func (s *store) Sign(ctx context.Context, bucket, key string, valid time.Duration) (string, error) {
	if s.signer == nil {
		return "", errors.New("signing a URL needs an account key or an identity, not a SAS or anon")
	}
	query, err := s.signer(ctx, sas.BlobSignatureValues{ContainerName: bucket, BlobName: key, Permissions: "r", ExpiryTime: time.Now().UTC().Add(valid)})
	if err != nil {
		return "", simplifyError(err)
	}
	return s.blob(bucket, key).URL() + "?" + query.Encode(), nil
}

func (s *store) signAsUser(ctx context.Context, values sas.BlobSignatureValues) (sas.QueryParameters, error) {
	const clockSkew = 15 * time.Minute
	start, expiry := time.Now().UTC().Add(-clockSkew).Format(sas.TimeFormat), values.ExpiryTime.Format(sas.TimeFormat)
	key, err := s.service.GetUserDelegationCredential(ctx, service.KeyInfo{Start: &start, Expiry: &expiry}, nil)
	if err != nil {
		return sas.QueryParameters{}, fmt.Errorf("getting a key to sign with: %w", simplifyError(err))
	}
	return values.SignWithUserDelegation(key)
}
