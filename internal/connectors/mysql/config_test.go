package mysql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/connection"
)

func TestAirflowsConnections(t *testing.T) {
	for uri, want := range map[string]string{
		"mysql://me:pw@db/shop?charset=utf8&cursor=sscursor&local_infile=true": "tcp db:3306 shop PREFERRED",
		"mysql://me@db:1?ssl_mode=verify_identity":                             "tcp db:1  VERIFY_IDENTITY",
		"mysql://me@/shop?unix_socket=%2Frun%2Fmy.sock":                        "unix /run/my.sock shop DISABLED",
		`{"conn_type": "mysql", "extra": {"ssl": {"ca": "missing.pem"}}}`:      "missing.pem",
		`{"conn_type": "mysql", "extra": {"ssl": "{}"}}`:                       "REQUIRED",
		"mysql://db?ssl_mode=always":                                           "ssl_mode must be",
		"mysql://db?sslmode=REQUIRED":                                          `did you mean "ssl_mode"`,
		"mysql://db?iam=true":                                                  "iam is not supported",
	} {
		conn, err := connection.Parse("app", uri)
		if err != nil {
			t.Fatal(err)
		}
		config, settings, err := configure(conn)
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.Join([]string{config.Net, config.Addr, config.DBName, settings.mode()}, " ")
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
}
