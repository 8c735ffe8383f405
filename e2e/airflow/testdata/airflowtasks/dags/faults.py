import os
import time
from datetime import timedelta

from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.providers.standard.operators.hitl import HITLOperator
from airflow.sdk import DAG, BaseOperator, task
from helper import note


def noting(word):
    return lambda context: note(f"{word} {context['ti'].task_id} {context.get('reason', context['ti'].try_number)}")


class Slow(BaseOperator):
    def execute(self, context):
        time.sleep(600)

    def on_kill(self):
        note("killed " + self.task_id)


callbacks = {"on_retry_callback": noting("retry"), "on_failure_callback": noting("failure"), "retry_delay": 0}
with DAG("faults", default_args=callbacks, on_failure_callback=lambda context: note("dag " + context["reason"])):

    @task(retries=1)
    def flaky(ti):
        assert ti.xcom_pull("flaky", key="left") is None
        ti.xcom_push("left", "over")
        return 1 / (ti.try_number - 1)

    @task(retries=1)
    def broken():
        return {}["missing"]

    @task(retries=3)
    def final():
        raise AirflowFailException("no use")

    @task
    def skips():
        raise AirflowSkipException("not today")

    @task
    def exits():
        os._exit(0)

    flaky(), broken(), final(), skips(), exits()
    Slow(task_id="slow", execution_timeout=timedelta(seconds=0.2))

    @task
    def human(**context):
        HITLOperator(task_id="ask", subject="Well?", options=["yes"]).execute(context)

    human()
