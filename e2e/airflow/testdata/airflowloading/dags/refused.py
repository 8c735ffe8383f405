from datetime import datetime

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, dag

for name, settings in {
    "continuous": {"schedule": "@continuous", "max_active_runs": 1},
    "by_name": {"schedule": [Asset.ref(name="elsewhere")]},
    "idle": {"max_active_tasks": 0},
    "fine": {},
}.items():
    with DAG(name, **settings):
        EmptyOperator(task_id="only")


@dag(start_date=datetime(2024, 1, 1), catchup=True)
def tasks():
    EmptyOperator(
        task_id="other_user",
        run_as_user="etl",
    )
    EmptyOperator(task_id="pod", executor="KubernetesExecutor")
    EmptyOperator.partial(task_id="few", max_active_tis_per_dagrun=1).expand(doc=["a", "b"])


tasks()

with DAG("circle"):
    first, second = EmptyOperator(task_id="first"), EmptyOperator(task_id="second")
    first >> second >> first
