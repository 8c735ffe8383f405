// Package runs tests how runs are started, ordered, shown and retried.
package runs

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
