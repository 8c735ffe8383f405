// Package mysql reads tables from MySQL and MariaDB, through Airflow's mysql connections.
package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/pintail-data/pintail/connection"
	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/lib/suggest"
	"github.com/pintail-data/pintail/internal/model"
)

// Keys of extra, by what becomes of them.
const (
	usedKeys = "unix_socket connect_timeout init_command ssl ssl_mode ssl_ca ssl_cert ssl_key ssl_disabled ssl_verify_cert ssl_verify_identity"
	// idleKeys have no bearing here. Text always arrives as UTF-8, and no file is ever sent.
	idleKeys = "charset use_unicode cursor client local_infile allow_local_infile aws_conn_id sqlalchemy_scheme"
)

// settings are the extras, with the members of ssl as ssl_ca and so on.
type settings map[string]string

func readSettings(extra *dag.Object) (settings, error) {
	s, used := settings{}, strings.Fields(usedKeys)
	for key, value := range extra.All() {
		text := fmt.Sprint(value)
		switch {
		case value == nil || text == "" || slices.Contains(strings.Fields(idleKeys), key):
		case key == "iam":
			if !strings.EqualFold(text, "false") {
				return nil, errors.New("extra iam is not supported, as Pintail fetches no sign-on tokens; remove it, and give a password")
			}
		case !slices.Contains(used, key):
			return nil, fmt.Errorf("unsupported key %q in extra%s", key, suggest.Hint(key, used))
		case key == "ssl":
			if parsed, err := dag.ParseJSON([]byte(text)); err == nil {
				value = parsed
			}
			files, isMap := value.(*dag.Object)
			if !isMap {
				return nil, errors.New("extra ssl must be a map with ca, cert and key; or set ssl_mode")
			}
			s[key] = "true"
			for name, file := range files.All() {
				s["ssl_"+name] = fmt.Sprint(file)
			}
		default:
			s[key] = text
		}
	}
	return s, nil
}

func (s settings) isOn(key string) bool { return strings.EqualFold(s[key], "true") }

func configure(conn connection.Connection) (*gomysql.Config, settings, error) {
	s, err := readSettings(conn.Extra)
	if err != nil {
		return nil, nil, err
	}
	const usualPort = 3306
	config, host := gomysql.NewConfig(), cmp.Or(conn.Host, "localhost")
	config.User, config.Passwd, config.DBName, config.Logger = conn.Login, conn.Password, conn.Schema, &gomysql.NopLogger{}
	config.Net, config.Addr = "tcp", net.JoinHostPort(host, strconv.Itoa(cmp.Or(conn.Port, usualPort)))
	if socket := s["unix_socket"]; socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	if config.Timeout, err = model.ParseDuration(cmp.Or(s["connect_timeout"], "15")); err != nil || config.Timeout <= 0 {
		return nil, nil, errors.New("extra connect_timeout must be a number of seconds above zero")
	}
	config.AllowFallbackToPlaintext = s.mode() == "PREFERRED"
	config.TLS, err = s.tlsFor(host)
	return config, s, err
}

// mode gives ssl_mode, or what the other keys imply, as MySQL's own clients do.
func (s settings) mode() string {
	switch {
	case s["ssl_mode"] != "":
		return strings.ToUpper(s["ssl_mode"])
	case s.isOn("ssl_disabled"):
		return "DISABLED"
	case s.isOn("ssl_verify_identity"):
		return "VERIFY_IDENTITY"
	case s["ssl_ca"] != "" || s.isOn("ssl_verify_cert"):
		return "VERIFY_CA"
	case s["ssl"] != "" || s["ssl_cert"] != "":
		return "REQUIRED"
	case s["unix_socket"] != "":
		return "DISABLED"
	}
	return "PREFERRED"
}

func (s settings) tlsFor(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, InsecureSkipVerify: true}
	if file := s["ssl_ca"]; file != "" {
		bundle, err := os.ReadFile(file)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no PEM certificate", file))
		}
	}
	if file := s["ssl_cert"]; file != "" {
		certificate, err := tls.LoadX509KeyPair(file, cmp.Or(s["ssl_key"], file))
		if err != nil {
			return nil, fmt.Errorf("the client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	switch s.mode() {
	case "DISABLED":
		return nil, nil
	case "PREFERRED", "REQUIRED":
	case "VERIFY_IDENTITY":
		config.InsecureSkipVerify = false
	case "VERIFY_CA":
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	default:
		return nil, errors.New("extra ssl_mode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	return config, nil
}
