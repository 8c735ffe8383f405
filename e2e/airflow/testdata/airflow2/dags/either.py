from datetime import datetime

from airflow import DAG
from airflow.operators.python import PythonOperator


def work(execution_date):
    return execution_date


with DAG("either", schedule="@daily", start_date=datetime(2024, 1, 1)):
    PythonOperator(task_id="work", python_callable=work, op_kwargs={"execution_date": "{{ ds }}"})
