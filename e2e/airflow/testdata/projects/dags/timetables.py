import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from airflow.timetables.base import DagRunInfo, DataInterval, Timetable
from airflow.timetables.events import EventsTimetable

start = pendulum.datetime(2024, 1, 4)


class Workdays(Timetable):
    def infer_manual_data_interval(self, *, run_after):
        return DataInterval(run_after.subtract(days=3), run_after)

    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        day = last_automated_data_interval.end if last_automated_data_interval else restriction.earliest
        while day.isoweekday() > 5:
            day = day.add(days=1)
        return DagRunInfo.interval(day, day.add(days=1))


with DAG("workdays", schedule=Workdays(), start_date=start, catchup=True):
    BashOperator(task_id="say", bash_command="echo {{ data_interval_start | ds }}")
    BashOperator(task_id="later", bash_command="true", start_date=start.add(years=1))

events = EventsTimetable([pendulum.datetime(year, 5, 1) for year in (2024, 2025, 2099)])
with DAG("events", schedule=events, start_date=start):
    BashOperator(task_id="only", bash_command="true")

with DAG("quitter", schedule="@daily", start_date=start, catchup=True, max_active_runs=1) as dag:
    dag.max_consecutive_failed_dag_runs, dag.is_paused_upon_creation = 2, False
    BashOperator(task_id="only", bash_command="false")

with DAG("patient"):
    BashOperator(task_id="head", bash_command="true", wait_for_downstream=True) >> BashOperator(
        task_id="tail", bash_command="false"
    )
