from airflow import DAG, Dataset
from airflow.providers.postgres.operators.postgres import PostgresOperator
from airflow.providers.sqlite.operators.sqlite import SqliteOperator

with DAG("sql", schedule=[Dataset("s3://lake/a")], default_args={"sqlite_conn_id": "local"}):
    assert PostgresOperator(task_id="a", sql="SELECT 1", postgres_conn_id="db").conn_id == "db"
    assert PostgresOperator(task_id="b", sql="SELECT 1").conn_id == "postgres_default"
    assert SqliteOperator(task_id="c", sql="SELECT 1").conn_id == "local"
