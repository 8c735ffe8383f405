package route

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintail-data/pintail/internal/analysis/parampolicy"
	"github.com/pintail-data/pintail/internal/model"
)

// A failure is an error as Airflow sends it.
type failure struct {
	status int
	Detail any `json:"detail" doc:"A message or, with status 422, a list of {loc, msg, type}."`
}

func (f *failure) Error() string  { return fmt.Sprint(f.Detail) }
func (f *failure) GetStatus() int { return f.status }

// A fieldError is one thing wrong with a request's input, as FastAPI lists it.
type fieldError struct {
	Loc  []any  `json:"loc"`
	Msg  string `json:"msg"`
	Type string `json:"type"`
}

// Errorf returns an error that is sent with the given status.
func Errorf(status int, format string, args ...any) error {
	if status == http.StatusUnprocessableEntity {
		return Unprocessable("body", format, args...)
	}
	return &failure{status, fmt.Errorf(format, args...).Error()}
}

// Unprocessable returns a 422 for the input at a location such as "query.order_by"
// or "body.conf".
func Unprocessable(location, format string, args ...any) error {
	return &failure{http.StatusUnprocessableEntity, []fieldError{newFieldError(location, fmt.Errorf(format, args...).Error())}}
}

func newFieldError(location, message string) fieldError {
	f := fieldError{Loc: []any{}, Msg: message, Type: "value_error"}
	for _, step := range strings.FieldsFunc(location, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if index, err := strconv.Atoi(step); err == nil {
			f.Loc = append(f.Loc, index)
		} else {
			f.Loc = append(f.Loc, step)
		}
	}
	if message == notNull {
		f.Msg = "unexpected property"
	}
	if rest, missing := strings.CutPrefix(message, "expected required property "); missing {
		f.Loc, f.Msg, f.Type = append(f.Loc, strings.TrimSuffix(rest, " to be present")), "Field required", "missing"
	}
	return f
}

// Fail answers a Raw route's request with an error, by the rules of Add.
func Fail(w http.ResponseWriter, req *http.Request, err error) {
	f := exchangeOf(req.Context()).explain(err)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	_ = json.NewEncoder(w).Encode(f) // The caller has gone.
}

// Explain gives the status and the masked text that an error would be sent with.
func Explain(ctx context.Context, err error) (status int, message string) {
	f := exchangeOf(ctx).explain(err)
	if listed, isList := f.Detail.([]fieldError); isList {
		return f.status, listed[0].Msg
	}
	return f.status, f.Error()
}

// explain gives an error its status, and masks it.
func (x *exchange) explain(err error) *failure {
	f := classify(err)
	switch {
	case f.status == http.StatusUnauthorized:
		x.Header().Set("WWW-Authenticate", "Bearer")
	case f.status == http.StatusInternalServerError && x.request.Context().Err() == nil:
		x.log("A request failed", err)
		if x.user.Name == "" {
			return &failure{f.status, "Internal Server Error"}
		}
	}
	mask := x.router.config.Masker.Mask
	fieldErrors, listed := f.Detail.([]fieldError)
	if !listed {
		return &failure{f.status, mask(f.Error())}
	}
	masked := make([]fieldError, len(fieldErrors))
	for i, one := range fieldErrors {
		masked[i] = fieldError{one.Loc, mask(one.Msg), one.Type}
	}
	return &failure{f.status, masked}
}

func classify(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	_, large := errors.AsType[*http.MaxBytesError](err)
	status := http.StatusInternalServerError
	switch {
	case large:
		return &failure{http.StatusRequestEntityTooLarge, "a request's body may be 8 MiB at most"}
	case errors.Is(err, model.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, model.ErrConflict):
		status = http.StatusConflict
	case errors.Is(err, parampolicy.ErrRefused):
		status = http.StatusForbidden
	case model.IsInvalid(err):
		status = http.StatusBadRequest
	}
	return &failure{status, err.Error()}
}

// reshape gives huma's own refusals Airflow's shape. It drops the input that
// they quote, which may be a password.
func reshape(ctx huma.Context, _ string, body any) (any, error) {
	refusal, refused := body.(*huma.ErrorModel)
	if !refused {
		return body, nil
	}
	err := Errorf(refusal.Status, "%s", refusal.Detail)
	switch {
	case refusal.Status == http.StatusRequestEntityTooLarge:
		err = &http.MaxBytesError{Limit: maxBody}
	case refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity:
	case len(refusal.Errors) == 0:
		err = Unprocessable("body", "%s", refusal.Detail)
	default:
		var fieldErrors []fieldError
		for _, detail := range refusal.Errors[:min(len(refusal.Errors), 100)] {
			fieldErrors = append(fieldErrors, newFieldError(detail.Location, detail.Message))
		}
		err = &failure{http.StatusUnprocessableEntity, fieldErrors}
	}
	x := exchangeOf(ctx.Context())
	f := x.explain(err)
	x.corrected = f.status
	ctx.SetHeader("Content-Type", "application/json")
	return f, nil
}
