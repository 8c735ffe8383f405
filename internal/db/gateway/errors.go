package gateway

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pintail-data/pintail/database"
	"github.com/pintail-data/pintail/internal/db/gateway/pgvalue"
	"github.com/pintail-data/pintail/internal/db/readgate"
)

// PostgreSQL's codes for errors.
const (
	WrongPassword = "28P01"
	NotAuthorized = "28000"
	NotPermitted  = "42501"
	TooManyLogins = "53300"

	protocolViolation = "08P01"
	unsupported       = "0A000"
	badData           = "22000"
	badValue          = "22023"
	readOnly          = "25006"
	noTransaction     = "25P01"
	failedTransaction = "25P02"
	noStatement       = "26000"
	noPortal          = "34000"
	noDatabase        = "3D000"
	syntaxError       = "42601"
	noTable           = "42P01"
	duplicateCursor   = "42P03"
	duplicate         = "42P05"
	overLimit         = "54000"
	cancelled         = "57014"
	shutDown          = "57P01"
	idleTooLong       = "57P05"
	internalError     = "XX000"
)

// An Error is a failure with PostgreSQL's code for it.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// codesByPrefix tell DuckDB's errors apart.
var codesByPrefix = [][2]string{
	{"Parser Error", syntaxError}, {"Catalog Error: Table", noTable}, {"Catalog Error", "42704"},
	{"Binder Error: Referenced column", "42703"}, {"Binder Error: No function", "42883"}, {"Binder Error", "42000"},
	{"Conversion Error", "22P02"}, {"Out of Range Error", "22003"}, {"Invalid Input Error", badData},
	{"Out of Memory Error", "53200"}, {"Not implemented Error", unsupported},
}

func codeOf(err error) string {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	for kind, code := range map[error]string{
		readgate.ErrNotAllowed: NotPermitted, readgate.ErrNotAQuery: readOnly, readgate.ErrNoTable: noTable,
		database.ErrNoDatabase: noDatabase, pgvalue.ErrInexact: "22008",
	} {
		if errors.Is(err, kind) {
			return code
		}
	}
	for _, entry := range codesByPrefix {
		if strings.HasPrefix(err.Error(), entry[0]) {
			return entry[1]
		}
	}
	return internalError
}

func responseTo(err error, severity string, mask func(string) string) *pgproto3.ErrorResponse {
	message := strings.ToValidUTF8(strings.ReplaceAll(mask(err.Error()), "\x00", ""), "?")
	return &pgproto3.ErrorResponse{Severity: severity, SeverityUnlocalized: severity, Code: codeOf(err), Message: message}
}
