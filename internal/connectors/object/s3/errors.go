package s3

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pintail-data/pintail/internal/connectors/object"
)

// A serviceError is an error that the service answered with.
type serviceError struct {
	status        int
	code, message string
	// region is where the service says that the bucket is.
	region string
}

func (r *serviceError) Error() string {
	return fmt.Sprintf("%s (%s)", cmp.Or(cause(r.code), strings.TrimSuffix(r.message, "."), "the request failed"), r.code)
}

func cause(code string) string {
	switch code {
	case "NoSuchKey", "NotFound":
		return "no such object"
	case "NoSuchBucket":
		return "no such bucket"
	case "SignatureDoesNotMatch":
		return "the secret access key is wrong"
	case "InvalidAccessKeyId", "InvalidClientTokenId":
		return "the access key id is not known"
	case "ExpiredToken":
		return "the session token has expired"
	case "RequestTimeTooSkewed":
		return "this machine's clock is too far from the service's"
	case "PreconditionFailed":
		return object.ErrChanged.Error()
	}
	return ""
}

// Is matches the errors that object.Store names.
func (r *serviceError) Is(target error) bool {
	switch r.status {
	case http.StatusNotFound:
		return target == fs.ErrNotExist && r.code != "NoSuchUpload"
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == fs.ErrPermission
	case http.StatusPreconditionFailed:
		return target == object.ErrChanged
	case http.StatusNotImplemented:
		return target == errors.ErrUnsupported
	}
	return target == fs.ErrPermission && (r.code == "ExpiredToken" || r.code == "InvalidToken")
}

// serviceErrorIn returns the serviceError that err holds, or a zero one.
func serviceErrorIn(err error) serviceError {
	if refused, is := errors.AsType[*serviceError](err); is {
		return *refused
	}
	return serviceError{}
}

// explain reduces an error of the SDK to its cause.
func explain(err error) error {
	if failed, is := errors.AsType[*url.Error](err); is {
		host := "the endpoint"
		if address, err := url.Parse(failed.URL); err == nil {
			host = address.Host
		}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return fmt.Errorf("cannot trust %s: %w; name its authority's certificate file in the extra verify", host, failed.Err)
		}
		return fmt.Errorf("cannot reach %s: %w", host, failed.Err)
	}
	answer, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if answered && answer.HTTPStatusCode() != 0 {
		refused := &serviceError{status: answer.HTTPStatusCode(), region: answer.Response.Header.Get("X-Amz-Bucket-Region")}
		if coded, is := errors.AsType[smithy.APIError](err); is {
			refused.code, refused.message = coded.ErrorCode(), coded.ErrorMessage()
		} else {
			refused.code, refused.message = fmt.Sprint("HTTP ", refused.status), "the answer is cut short, or is not S3's"
		}
		return refused
	}
	for {
		if _, isWrapper := errors.AsType[*smithy.OperationError](err); !isWrapper {
			return err
		}
		err = errors.Unwrap(err)
	}
}
