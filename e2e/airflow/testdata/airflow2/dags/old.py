import json
from datetime import datetime

import airflow
from airflow import DAG
from airflow.hooks.base_hook import BaseHook  # noqa: F401
from airflow.models import BaseOperator
from airflow.operators import bash_operator
from airflow.operators.dummy_operator import DummyOperator
from airflow.operators.python_operator import PythonOperator
from airflow.sensors.external_task_sensor import ExternalTaskSensor  # noqa: F401
from airflow.utils.decorators import apply_defaults
from airflow.utils.helpers import chain
from airflow.utils.trigger_rule import TriggerRule


class Push(BaseOperator):
    @apply_defaults
    def __init__(self, value, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.value = value

    def execute(self, context):
        context["ti"].xcom_push("shared", self.value)


def report(ti, execution_date, dag_run, **context):
    seen = {key: context[key] for key in ("ds", "next_ds", "prev_ds", "yesterday_ds_nodash", "tomorrow_ds")}
    seen["same"] = execution_date == dag_run.execution_date == ti.execution_date
    seen["latest"] = ti.xcom_pull(key="shared")
    seen["missing"] = ti.xcom_pull("first", key="none", default="default")
    seen["several"] = list(ti.xcom_pull(["first", "start", "second"], key="shared"))
    with open(f"{execution_date:%F}.json", "w") as file:
        json.dump(seen, file)


with DAG(
    "weekly", schedule_interval="@weekly", start_date=datetime(2024, 1, 1), concurrency=3, default_view="graph"
) as dag:
    chain(
        DummyOperator(task_id="start"),
        Push(task_id="first", value=1),
        Push(task_id="second", value=2, task_concurrency=50),
        bash_operator.BashOperator(task_id="shell", bash_command="test {{ next_execution_date | ds }} = {{ next_ds }}"),
        PythonOperator(
            task_id="report",
            python_callable=report,
            provide_context=True,
            trigger_rule=TriggerRule.NONE_FAILED_OR_SKIPPED,
        ),
    )

with DAG("unscheduled", default_args={"start_date": airflow.utils.dates.days_ago(2)}):
    DummyOperator(task_id="only")
