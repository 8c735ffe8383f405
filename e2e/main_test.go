// Package e2e tests that the manual and the schema agree with the program.
// The packages below it test the program as its users meet it: as a process.
package e2e

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
