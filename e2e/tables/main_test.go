// Package tables tests what tasks write to each kind of database.
package tables

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
