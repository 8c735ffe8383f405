import os
import time
from datetime import timedelta

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, Asset, AssetAlias, BaseOperator, task
from helper import note
from mine import Appears

ORDERS = Asset(name="orders", uri="s3://bucket/orders")


class Await(BaseOperator):
    def __init__(self, path, patience=None, **kwargs):
        super().__init__(**kwargs)
        self.path, self.patience = path, patience

    def execute(self, context):
        context["ti"].xcom_push("before", 1)
        self.defer(trigger=Appears(self.path), method_name="resume", kwargs={"n": 2}, timeout=self.patience)

    def resume(self, context, event, n):
        return [event["seen"], n, context["ti"].xcom_pull(self.task_id, key="before"), "as it began"]


class Stubborn(BaseOperator):
    def execute(self, context):
        with open("children", "w") as file:
            print(os.getpid(), file=file)
        time.sleep(600)

    def on_kill(self):
        note("killed " + self.task_id)


with DAG("waits", is_paused_upon_creation=False):
    WaitSensor(task_id="timer", time_to_wait=timedelta(seconds=0.3), deferrable=True)
    Await(task_id="late", path="never", patience=timedelta(seconds=0.2))

    @task.sensor(mode="reschedule", poke_interval=0.05)
    def third_look(task_reschedule_count):
        return task_reschedule_count == 2

    third_look()
    start = {"trigger_dag_id": "maker", "trigger_run_id": "mine", "logical_date": "{{ logical_date }}"}
    wait = {"wait_for_completion": True, "poke_interval": 0.1}
    (
        TriggerDagRunOperator(task_id="first", conf={"rows": 3}, **start, **wait)
        >> TriggerDagRunOperator(task_id="reset", reset_dag_run=True, deferrable=True, **start, **wait)
        >> ExternalTaskSensor(task_id="external", external_dag_id="maker", external_task_id="make", poke_interval=0.1)
        >> TriggerDagRunOperator(task_id="again", skip_when_already_exists=True, **start)
    )

with DAG("maker", is_paused_upon_creation=False):

    @task(outlets=[ORDERS, AssetAlias("latest")])
    def make(outlet_events, dag_run, ti):
        outlet_events[ORDERS].extra = {"rows": dag_run.conf["rows"], "try": ti.try_number}
        outlet_events[AssetAlias("latest")].add(Asset("s3://bucket/today"), extra={"via": "alias"})

    make()

with DAG("reader", schedule=ORDERS, is_paused_upon_creation=False):

    @task(inlets=[ORDERS, AssetAlias("latest")])
    def read(triggering_asset_events, inlet_events):
        for event in triggering_asset_events[ORDERS]:
            note(f"read {event.extra} from {event.source_task_id}")
        through = inlet_events[AssetAlias("latest")][0]
        note(f"first {inlet_events[ORDERS][0].extra} {through.asset.uri} {through.extra}")

    read()

with DAG("survivor", is_paused_upon_creation=False):
    Await(task_id="wait", path="arrived")
    Stubborn(task_id="stubborn", retries=1, retry_delay=0)
