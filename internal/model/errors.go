package model

import (
	"errors"
	"fmt"
)

// Kinds of error, which decide an HTTP status or an exit status.
var (
	// ErrNotFound says that there is no such record.
	ErrNotFound = errors.New("not found")
	// ErrConflict says that a record exists already, or is in use elsewhere.
	ErrConflict = errors.New("conflict")
)

// An InvalidError is a mistake in the input, as against an operation that failed.
type InvalidError struct{ error }

func (e InvalidError) Unwrap() error { return e.error }

// Invalid marks err, unless it is nil, as a mistake in the input.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return InvalidError{err}
}

// Invalidf describes a mistake in the input.
func Invalidf(format string, args ...any) error { return Invalid(fmt.Errorf(format, args...)) }

// IsInvalid reports whether err is a mistake in the input.
func IsInvalid(err error) bool {
	_, invalid := errors.AsType[InvalidError](err)
	return invalid
}

// Errorf makes an error that matches kind, without adding kind's words to its message.
func Errorf(kind error, format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), kind}
}

type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }

// Masked gives copies of the problems, with mask applied to their texts.
func (ps Problems) Masked(mask func(string) string) Problems {
	masked := make(Problems, len(ps))
	for i, p := range ps {
		masked[i] = &Problem{At: p.At, Message: mask(p.Message), Excerpt: mask(p.Excerpt)}
	}
	return masked
}
