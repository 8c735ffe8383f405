// Package airflow tests DAG files that were written for Airflow.
package airflow

import (
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
