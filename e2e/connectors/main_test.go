// Package connectors tests tasks that reach APIs, object stores and plugins.
package connectors

import (
	"os"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) {
	if os.Getenv("ORDERS") != "" { // TestLocalPluginThatIsKilledPartWay has started this program as a plugin.
		os.Exit(m.Run())
	}
	harness.Main(m)
}
