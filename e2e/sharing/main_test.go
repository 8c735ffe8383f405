// Package sharing tests tasks, Python code and people that use one DuckDB file at once.
package sharing

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
