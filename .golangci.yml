version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
  settings:
    modernize:
      # huma reads omitempty to tell which fields are optional.
      disable: [stringsbuilder, omitzero]
    misspell:
      ignore-rules: [spelt, doub, succes]
    # What each folder may import of this module, as in docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        dag:
          files: ["**/dag/*.go", "!$test"]
          list-mode: lax
          deny: &module [{ pkg: github.com/pintail-data/pintail, desc: it is not in this folder's list in .golangci.yml }]
        model:
          files: ["**/internal/model/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/lib
        lib:
          files: ["**/internal/lib/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
        connection:
          files: ["**/connection/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
        storage:
          files: ["**/storage/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/internal/connectors/object
        db:
          files: ["**/database/**", "**/internal/db/**", "!**/internal/db/govalue/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors/object
            - github.com/pintail-data/pintail/internal/connectors/shared
        operator:
          files: ["**/operator/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
        connectors:
          files: ["**/internal/connectors/**", "**/internal/db/govalue/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/operator$
        template:
          files: ["**/internal/template/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/internal/template
        project:
          files: ["**/internal/project/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/operator$
            - github.com/pintail-data/pintail/internal/project
            - github.com/pintail-data/pintail/internal/frontend$
        store:
          files: ["**/internal/store/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/internal/db/postgres/postgrestest
            - github.com/pintail-data/pintail/internal/project/exports
            - github.com/pintail-data/pintail/internal/store
        operators:
          files: ["**/operators/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/operator$
            - github.com/pintail-data/pintail/operators
            - github.com/pintail-data/pintail/internal/project/registry
        frontend:
          files: ["**/internal/frontend/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/operator$
            - github.com/pintail-data/pintail/internal/template
            - github.com/pintail-data/pintail/internal/project
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/frontend
            - github.com/pintail-data/pintail/internal/run/timetable
            - github.com/pintail-data/pintail/internal/run/execute
            - github.com/pintail-data/pintail/internal/analysis/effects
        analysis:
          files: ["**/internal/analysis/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/operator$
            - github.com/pintail-data/pintail/operators/shell
            - github.com/pintail-data/pintail/operators/web
            - github.com/pintail-data/pintail/internal/template
            - github.com/pintail-data/pintail/internal/project
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/frontend$
            - github.com/pintail-data/pintail/internal/analysis
            - github.com/pintail-data/pintail/internal/run/plan
            - github.com/pintail-data/pintail/internal/run/execute
        run:
          files: ["**/internal/run/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/operator$
            - github.com/pintail-data/pintail/internal/template
            - github.com/pintail-data/pintail/internal/project
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/analysis/effects
            - github.com/pintail-data/pintail/internal/analysis/lineage
            - github.com/pintail-data/pintail/internal/run
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/run
            - github.com/pintail-data/pintail/internal/cluster
        app:
          files: ["**/internal/app/**", "!**/internal/app/server/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/operator$
            - github.com/pintail-data/pintail/internal/template
            - github.com/pintail-data/pintail/internal/project
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/frontend
            - github.com/pintail-data/pintail/internal/analysis
            - github.com/pintail-data/pintail/internal/run
            - github.com/pintail-data/pintail/internal/cluster
            - github.com/pintail-data/pintail/internal/api/wire
            - github.com/pintail-data/pintail/internal/app
        server:
          files: ["**/internal/app/server/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/internal/run
            - github.com/pintail-data/pintail/internal/app
            - github.com/pintail-data/pintail/internal/api
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/db/gateway
        wire:
          files: ["**/internal/api/wire/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
        client:
          files: ["**/internal/api/client/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/connectors/webclient
            - github.com/pintail-data/pintail/internal/api/wire
        api:
          files: ["**/internal/api/**", "!**/internal/api/wire/**", "!**/internal/api/client/**", "!**/internal/api/apitest/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/internal/project
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/analysis
            - github.com/pintail-data/pintail/internal/run
            - github.com/pintail-data/pintail/internal/app/service
            - github.com/pintail-data/pintail/internal/app/workspace
            - github.com/pintail-data/pintail/internal/api
            - github.com/pintail-data/pintail/web
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/pintail-data/pintail/dag
            - github.com/pintail-data/pintail/internal/model
            - github.com/pintail-data/pintail/internal/lib
            - github.com/pintail-data/pintail/connection
            - github.com/pintail-data/pintail/storage
            - github.com/pintail-data/pintail/database
            - github.com/pintail-data/pintail/internal/db
            - github.com/pintail-data/pintail/internal/connectors
            - github.com/pintail-data/pintail/operators/sync
            - github.com/pintail-data/pintail/internal/project
            - github.com/pintail-data/pintail/internal/store
            - github.com/pintail-data/pintail/internal/frontend
            - github.com/pintail-data/pintail/internal/analysis
            - github.com/pintail-data/pintail/internal/run/timetable
            - github.com/pintail-data/pintail/internal/cluster
            - github.com/pintail-data/pintail/internal/app
            - github.com/pintail-data/pintail/internal/api
            - github.com/pintail-data/pintail/internal/cli
            - github.com/pintail-data/pintail/operator$
        new-folder:
          files: ["**/internal/**", "!**/internal/{analysis,api,app,cli,cluster,connectors,db,frontend,lib,model,project,run,store,template}/**"]
          list-mode: lax
          deny: [{ pkg: github.com/pintail-data/pintail, desc: give the new folder a list in .golangci.yml }]
        river:
          files: [$all, "!**/internal/cluster/**", "!**/bench/**"]
          deny: [{ pkg: github.com/riverqueue/river, desc: only the cluster knows what carries its jobs }]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/pintail-data/pintail]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
