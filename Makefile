# CONTRIBUTING.md says what each target is for. .ci/run installs the programs that they need.
.PHONY: test-fast test test-duckdb2 lint generate duckdb2.mod

# From loading a DAG to recording its run. The drivers, connectors and HTTP API would take minutes more.
CORE := ./dag ./connection ./database/... ./internal/db/sqlparse ./internal/frontend/yaml \
	$(patsubst %,./internal/%/...,model lib project template analysis run store app cli)

test-fast:
	go test -short $(CORE)

test:
	go test $(TESTFLAGS) ./...

# The store does not use DuckDB, so the tests are not repeated with it on PostgreSQL.
DUCKDB2_PACKAGES ?= ./database/... ./internal/db/... ./internal/analysis/... ./operators/... ./e2e/...

test-duckdb2:
	PINTAIL_TEST_ONE_PASS=1 go test -modfile=duckdb2.mod -tags=duckdb2 $(TESTFLAGS) $(DUCKDB2_PACKAGES)

# go.mod, but for DuckDB 2.0.
duckdb2.mod:
	cp go.mod duckdb2.mod
	cp go.sum duckdb2.sum
	go mod edit -require=github.com/duckdb/duckdb-go/v2@v2.20000.0 -require=github.com/duckdb/duckdb-go-bindings@v0.20000.0 duckdb2.mod
	go mod tidy -modfile=duckdb2.mod

PYTHON := internal/connectors/interpreter/program internal/frontend/airflow/program examples/frames examples/airflow bench .ci
CACHE ?= $(HOME)/.cache/pintail
PINTAIL_TEST_AIRFLOW_PYTHON ?= python3

lint: web/node_modules
	actionlint
	for module in . e2e/testdata/goplugin; do \
		(cd $$module && go mod tidy -diff && go vet ./... && golangci-lint run --config "$(CURDIR)/.golangci.yml" ./...) || exit; \
	done
	ruff check --no-cache $(PYTHON)
	ruff format --no-cache --check $(PYTHON)
	cd internal/connectors/interpreter/program && mypy --cache-dir "$(CACHE)/mypy"
	cd internal/frontend/airflow/program && mypy --cache-dir "$(CACHE)/mypy-airflow" --python-executable "$(PINTAIL_TEST_AIRFLOW_PYTHON)"
	cd web && npm run --silent lint

generate: web/node_modules duckdb2.mod
	go generate ./...
	go test ./e2e -run Reference -update
	cd web && npm run --silent build -- --logLevel error

web/node_modules: web/package-lock.json
	cd web && npm ci --silent --no-audit --no-fund --no-update-notifier --ignore-scripts
	touch $@
