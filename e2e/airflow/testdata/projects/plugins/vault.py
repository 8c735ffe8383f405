from airflow.secrets import BaseSecretsBackend


class Vault(BaseSecretsBackend):
    def get_conn_value(self, conn_id):
        return '{"conn_type": "duckdb", "host": "vault.duckdb"}' if conn_id == "kept" else None

    def get_variable(self, key):
        return "from the vault" if key == "greeting" else None
