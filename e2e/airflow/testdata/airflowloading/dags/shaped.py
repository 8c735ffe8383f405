import os
import time

import settings_of_shaped
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import Param, TaskGroup, dag, task


@dag(
    description=settings_of_shaped.DESCRIPTION,
    tags=["b", "a"],
    params={"size": Param(2, type="integer", minimum=1), "anything": None, "at": Param("12:13:14", format="time")},
    is_paused_upon_creation=False,
)
def shaped():
    """All about shapes."""

    @task(priority_weight=5, retries=2)
    def echo(params=None):
        return [params["size"], params["anything"]]

    @task(max_active_tis_per_dag=1, weight_rule="upstream")
    def alone(n):
        os.mkdir("taken")
        time.sleep(0.1)
        os.rmdir("taken")

    with TaskGroup("outer"), TaskGroup("bare", prefix_group_id=False):
        inner = EmptyOperator(task_id="inner")
    inner >> echo() >> alone.expand(n=[1, 2, 3])


shaped()
