from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("templates", schedule="@daily", start_date=datetime(2024, 1, 1)):
    BashOperator(task_id="say", bash_command="echo {{ prev_ds }}")
