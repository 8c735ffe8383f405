from datetime import timedelta

import pendulum
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

start = pendulum.datetime(2024, 3, 30, tz="Europe/Paris")
a, b, c = (Asset(f"s3://lake/{name}") for name in "abc")

with DAG("nightly", schedule="@daily", start_date=start, catchup=True):
    EmptyOperator(task_id="only")

with DAG("once", schedule="@once", default_args={"start_date": start}, is_paused_upon_creation=False):
    EmptyOperator(task_id="only")

with DAG("hourly", schedule=timedelta(hours=1), start_date=start, end_date=start.add(hours=1), catchup=True):
    EmptyOperator(task_id="only")

with DAG("mixed", schedule=a | (b & c), is_paused_upon_creation=False):
    EmptyOperator(task_id="only")
