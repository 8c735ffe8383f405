from datetime import datetime, timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, dag
from airflow.timetables.simple import NullTimetable
from airflow.timetables.trigger import CronTriggerTimetable


class Lunar(NullTimetable):
    pass


for name, settings in {
    "custom": {"schedule": Lunar()},
    "continuous": {"schedule": "@continuous", "max_active_runs": 1},
    "lagging": {"schedule": CronTriggerTimetable("@daily", timezone="UTC", interval=timedelta(1))},
    "by_name": {"schedule": [Asset.ref(name="elsewhere")]},
    "hasty": {"fail_fast": True},
    "quitter": {"max_consecutive_failed_dag_runs": 2},
    "fine": {},
}.items():
    with DAG(name, **settings):
        EmptyOperator(task_id="only")


@dag(start_date=datetime(2024, 1, 1), catchup=True)
def tasks():
    EmptyOperator(
        task_id="waits",
        wait_for_downstream=True,
    )
    EmptyOperator(task_id="other_user", run_as_user="etl")
    EmptyOperator(task_id="late", start_date=datetime(2024, 6, 1))
    EmptyOperator(task_id="pod", executor="KubernetesExecutor")
    EmptyOperator.partial(task_id="few", max_active_tis_per_dagrun=1).expand(doc=["a", "b"])


tasks()

with DAG("circle"):
    first, second = EmptyOperator(task_id="first"), EmptyOperator(task_id="second")
    first >> second >> first
