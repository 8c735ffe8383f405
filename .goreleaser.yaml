# DuckDB is linked through cgo, so a machine builds only its own platform's
# archive. .github/workflows/release.yaml gathers and publishes them.
version: 2
project_name: pintail
dist: .release/dist

before:
  hooks:
    - .ci/licenses .release/licenses
    - .ci/licenses .release/licenses-duckdb2 duckdb2

builds:
  - &build
    id: linux_amd64
    targets: [linux_amd64]
    skip: '{{ ne (print .Runtime.Goos "_" .Runtime.Goarch) "linux_amd64" }}'
    main: ./cmd/pintail
    env: [CGO_ENABLED=1]
    # -buildvcs records the tag, which `pintail version` prints.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: linux_arm64
    targets: [linux_arm64]
    skip: '{{ ne (print .Runtime.Goos "_" .Runtime.Goarch) "linux_arm64" }}'
  - <<: *build
    id: darwin_arm64
    targets: [darwin_arm64]
    skip: '{{ ne (print .Runtime.Goos "_" .Runtime.Goarch) "darwin_arm64" }}'
    # Otherwise the binary would need a macOS as new as the builder's.
    env: [CGO_ENABLED=1, MACOSX_DEPLOYMENT_TARGET=12.0]
  - &duckdb2
    <<: *build
    id: linux_amd64_duckdb2
    flags: [-trimpath, -buildvcs=true, -modfile=duckdb2.mod, -tags=duckdb2]
  - <<: *duckdb2
    id: linux_arm64_duckdb2
    targets: [linux_arm64]
    skip: '{{ ne (print .Runtime.Goos "_" .Runtime.Goarch) "linux_arm64" }}'
  - <<: *duckdb2
    id: darwin_arm64_duckdb2
    targets: [darwin_arm64]
    skip: '{{ ne (print .Runtime.Goos "_" .Runtime.Goarch) "darwin_arm64" }}'
    env: [CGO_ENABLED=1, MACOSX_DEPLOYMENT_TARGET=12.0]

archives:
  - id: duckdb1
    ids: [linux_amd64, linux_arm64, darwin_arm64]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - deploy/*.service
      - src: .release/licenses
        dst: licenses
  - id: duckdb2
    ids: [linux_amd64_duckdb2, linux_arm64_duckdb2, darwin_arm64_duckdb2]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}_duckdb2"
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - deploy/*.service
      - src: .release/licenses-duckdb2
        dst: licenses

checksum:
  disable: true
changelog:
  disable: true
release:
  disable: true
