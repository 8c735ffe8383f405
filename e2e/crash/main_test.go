// Package crash tests what is left after a crash, a full disk, a backup or an upgrade.
package crash

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
