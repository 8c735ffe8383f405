# Installs the programs that the checks use into $tools, and puts them on the PATH.
# It needs micromamba (https://mamba.readthedocs.io), and either Chromium or the right to install Debian's.

packages=(golangci-lint=2.12 duckdb-cli=1.5.1 minio-server=2025.01.20.14.49.07 rclone=1.73 nodejs=22 postgresql=18 sqlite=3.53)

if [[ $(cat "$tools/packages" 2>/dev/null) != "${packages[*]}" ]]; then
  rm -rf "$tools"
  micromamba create --yes --quiet --prefix "$tools/conda" --override-channels --channel conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$tools/packages"
fi
export PATH=$PATH:$tools/conda/bin

# installed NAME VERSION COMMAND... runs the command unless it has already succeeded for that version.
installed() {
  [[ $(cat "$tools/$1.version" 2>/dev/null) == "$2" ]] && return
  "${@:3}"
  echo "$2" >"$tools/$1.version"
}

npm_packages=(azurite@3.35.0 @cloudquery/plugin-sdk-javascript@0.1.25)
installed npm "${npm_packages[*]}" npm install --silent --no-audit --no-fund --no-update-notifier --ignore-scripts --prefix "$tools/npm" "${npm_packages[@]}"

# The SDK's example plugin, for which the package installs no program.
mkdir -p "$tools/bin"
cat >"$tools/bin/cloudquery-memdb" <<'END'
#!/bin/sh
exec node "$(dirname "$0")/../npm/node_modules/@cloudquery/plugin-sdk-javascript/dist/main.js" "$@" --no-sentry --telemetry-level none
END
chmod +x "$tools/bin/cloudquery-memdb"

# A program rather than a library, to keep Google's client out of go.mod.
gcs=github.com/fsouza/fake-gcs-server@v1.56.1
installed fake-gcs-server $gcs env GOBIN="$tools/bin" go install $gcs

# Its first build takes minutes, which would count against a test's time. This fills Go's cache.
go build -C e2e/testdata/goplugin -buildvcs=false -o "$tools/bin/goplugin"

actionlint=actionlint=1.7
installed actionlint $actionlint micromamba create --yes --quiet --prefix "$tools/actionlint" --override-channels --channel conda-forge $actionlint

export PATH=$PATH:$tools/actionlint/bin:$tools/bin:$tools/npm/node_modules/.bin

# A prefix of its own, as these packages bring other versions of the libraries above.
python_packages=(python=3.12 pandas=2.3 polars=1 pyarrow python-duckdb=1.5.1 ruff=0.16 mypy=1.20)
installed python "${python_packages[*]}" micromamba create --yes --quiet --prefix "$tools/python" --override-channels --channel conda-forge "${python_packages[@]}"
# Only these come first: the system's python3 has no pandas.
mkdir -p "$tools/first"
for program in python3 ruff mypy; do ln -sf "$tools/python/bin/$program" "$tools/first/$program"; done
# Nor may its Node be new enough for the UI's tools.
for program in node npm npx; do ln -sf "$tools/conda/bin/$program" "$tools/first/$program"; done
export PATH=$tools/first:$PATH

# Newer SQLAlchemy and pandas break this Airflow.
airflow_packages=(python=3.12 apache-airflow=3.1.8 sqlalchemy=2.0.51 'pandas<3' python-duckdb pyarrow)
installed airflow "${airflow_packages[*]}" micromamba create --yes --quiet --prefix "$tools/airflow" --override-channels --channel conda-forge "${airflow_packages[@]}"
export PINTAIL_TEST_AIRFLOW_PYTHON=$tools/airflow/bin/python

# Clients of the SQL port.
client_packages=(python=3.12 psycopg=3 sqlalchemy=2.0 pandas=2.3)
installed sqlclients "${client_packages[*]}" micromamba create --yes --quiet --prefix "$tools/sqlclients" --override-channels --channel conda-forge "${client_packages[@]}"
export PINTAIL_TEST_CLIENTS_PYTHON=$tools/sqlclients/bin/python
[[ -f /usr/share/java/postgresql.jar ]] && command -v javac >/dev/null ||
  { apt-get update -qq && apt-get install -y -qq --no-install-recommends default-jdk-headless libpostgresql-jdbc-java; } >/dev/null

command -v make >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends make; } >/dev/null
command -v chromium >/dev/null || { apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core; } >/dev/null
# The core packages have the programs alone, and so start no service.
[[ -x /usr/sbin/mariadbd && -x /usr/bin/mariadb ]] || { apt-get update -qq && apt-get install -y -qq --no-install-recommends mariadb-server-core mariadb-client-core; } >/dev/null
