#!/usr/bin/env bash
# Makes an archive for upgrade_test.go: a project with a failed run, as an old
# release leaves it. For PostgreSQL, set PINTAIL_DATABASE_URL to an empty database.
#
#   ./make.sh OLD_PINTAIL ARCHIVE.tar.gz
set -euo pipefail
pintail=$(realpath "$1") archive=$(realpath "$2")
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

mkdir dags
touch pintail.yaml
cat >dags/orders.yaml <<'END'
params: {api_key: ""}
tasks:
  rows: {transform: SELECT range + 1 AS n FROM range(3)}
  say: {bash: echo hello from the old release}
  add: {transform: "FROM {{ ref('rows') }}", output_table: orders, if_exists: append}
  gate: {bash: "echo at the gate; test -e open", depends_on: [say, add]}
  total: {sql: "SELECT sum(n) AS total FROM {{ ref('rows') }}", depends_on: gate}
  use:
    bash: echo "$SAID/$KEY/$PASSWORD" >used
    env: {SAID: "{{ ref('say') }}", KEY: "{{ params.api_key }}", PASSWORD: "{{ var.value.password }}"}
    depends_on: gate
END
"$pintail" variables add password a-stored-secret
"$pintail" run orders --param api_key=a-secret-param && exit 1

# This is what a crash leaves just after the append has committed.
cut_off="UPDATE task_instances SET state = 'failed', result = NULL WHERE task_id = 'add'"
if [[ ${PINTAIL_DATABASE_URL:-} ]]; then
  psql --quiet "$PINTAIL_DATABASE_URL" --command "$cut_off"
  pg_dump --inserts --no-owner --no-privileges "$PINTAIL_DATABASE_URL" | grep -v '^\\' >store.sql
else
  sqlite3 .pintail/pintail.db "$cut_off"
fi
tar --create --gzip --owner 0 --group 0 --numeric-owner --file "$archive" .
