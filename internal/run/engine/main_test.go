package engine_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/pintail-data/pintail/internal/run/engine"
	"github.com/pintail-data/pintail/internal/run/engine/enginetest"
)

var _ engine.Executor = &enginetest.Executor{}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
