package gateway

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
)

// A wire reads a client's messages.
type wire struct {
	conn    net.Conn
	backend *pgproto3.Backend
}

func newWire(conn net.Conn) *wire {
	w := &wire{conn, pgproto3.NewBackend(conn, conn)}
	w.backend.SetMaxBodyLen(maxLogin)
	return w
}

func (w *wire) isSecure() bool {
	_, isTLS := w.conn.(*tls.Conn)
	return isTLS
}

// answerEncryption starts TLS, or with no config declines. Whatever was read ahead in the clear is dropped.
func (w *wire) answerEncryption(config *tls.Config) error {
	if config == nil || w.isSecure() {
		_, err := w.conn.Write([]byte("N"))
		return err
	}
	_, err := w.conn.Write([]byte("S"))
	*w = *newWire(tls.Server(w.conn, config))
	return err
}

func (w *wire) askPassword(startup *pgproto3.StartupMessage) (string, error) {
	var extensions []string
	for name := range startup.Parameters {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
		}
	}
	if startup.ProtocolVersion != pgproto3.ProtocolVersion30 || extensions != nil {
		w.backend.Send(&pgproto3.NegotiateProtocolVersion{UnrecognizedOptions: extensions})
	}
	// SCRAM would need a verifier of its own for each password and token.
	w.backend.Send(&pgproto3.AuthenticationCleartextPassword{})
	if err := errors.Join(w.backend.Flush(), w.backend.SetAuthType(pgproto3.AuthTypeCleartextPassword)); err != nil {
		return "", err
	}
	message, err := w.receive()
	if answer, isPassword := message.(*pgproto3.PasswordMessage); isPassword {
		w.backend.SetMaxBodyLen(maxMessage)
		return answer.Password, nil
	} else if err == nil {
		err = Errorf(protocolViolation, "a password was expected")
	}
	return "", err
}

func (w *wire) receive() (pgproto3.FrontendMessage, error) { return read(w.backend.Receive) }

func (w *wire) receiveStartup() (pgproto3.FrontendMessage, error) {
	return read(w.backend.ReceiveStartupMessage)
}

// read gives a message, which lasts until the next. pgproto3 trusts some of the lengths within one.
func read(receive func() (pgproto3.FrontendMessage, error)) (message pgproto3.FrontendMessage, err error) {
	defer func() {
		if recover() != nil {
			message, err = nil, Errorf(protocolViolation, "a message is malformed")
		}
	}()
	message, err = receive()
	if _, isLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); isLong {
		return nil, Errorf(overLimit, "a message may have %d MiB at most", maxMessage>>20)
	} else if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, Errorf(protocolViolation, "%v", err)
	}
	return message, err
}
