// Package server tests schedules, backfills and the API of a running server.
package server

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
