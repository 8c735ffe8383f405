import time

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Variable, task, task_group

with DAG("layout"):
    BashOperator(task_id="read", bash_command="echo $(cat $AIRFLOW_HOME/include/x) {{ task.owner }} '{{ ti.log_url }}'")

with DAG("pooled"):
    BashOperator(task_id="add", bash_command="airflow pools set late 1 'One at a time'") >> BashOperator(
        task_id="use", bash_command="true", pool="late"
    )

with DAG("hasty", fail_fast=True):
    BashOperator(task_id="slow", bash_command="touch $AIRFLOW_HOME/began; sleep 600") >> BashOperator(
        task_id="never", bash_command="true"
    )
    BashOperator(task_id="bad", bash_command="until test -f $AIRFLOW_HOME/began; do sleep 0.05; done; false")

with DAG("ahead"):

    @task
    def first(n):
        while n == 0 and not Variable.get("overtaken", None):
            time.sleep(0.05)
        return n

    @task
    def second(n):
        Variable.set("overtaken", "yes")
        return n * 10

    @task_group
    def group(n):
        second(first(n))

    group.expand(n=[0, 1])
