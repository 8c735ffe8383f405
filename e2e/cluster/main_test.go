// Package cluster tests servers and workers that share a PostgreSQL.
package cluster

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
