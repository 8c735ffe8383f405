"""Every task asserts what it gets, so the run succeeds only if all is right."""

import sys

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import BaseHook, ObjectStoragePath, Param, Variable, dag, task, task_group
from airflow.sdk.log import mask_secret
from helper import WORD

ODD = {"b": [1, 2.0, -(2**63), 2**64 - 1, None, True], "a": "é\0\n", "inf": float("inf"), "empty": {}}


@dag(params={"given": Param(1, type="integer"), "left": "default"})
def data():
    @task(multiple_outputs=False)
    def odd(ti):
        ti.xcom_push("side", {"n": 1})
        return ODD

    @task
    def big():
        import pandas

        return pandas.DataFrame({"n": range(200_000)})

    @task
    def path():
        return ObjectStoragePath("file:///some/where")

    @task
    def read(value, frame, place, ti):
        assert repr(value) == repr(ODD), value
        assert ti.xcom_pull("odd", key="side") == {"n": 1}
        assert ti.xcom_pull("odd", key="none") is None
        assert (int(frame.n.sum()), place.path) == (19_999_900_000, "/some/where")

    read(odd(), big(), path())

    @task(params={"left": "the task's"})
    def context(params, dag_run, ti, prev_start_date_success):
        assert (params["given"], params["left"], dag_run.conf) == (7, "the task's", {"given": 7})
        assert __file__.endswith("/dags/data.py") and WORD == "helped"
        assert ti.get_previous_dagrun() is None and ti.get_dr_count("data") == 1

    @task
    def settings():
        conn = BaseHook.get_connection("service")
        assert (conn.host, conn.port, conn.extra_dejson) == ("example.com", 81, {"a": "b"})
        mask_secret("made-" + "up-secret")
        print("they are", conn.password, "and made-" + "up-secret")
        Variable.set("v", {"a": 1}, serialize_json=True)
        assert Variable.get("v", deserialize_json=True) == {"a": 1}
        Variable.delete("v")
        assert Variable.get("v", default="gone") == "gone"

    @task.external_python(python=sys.executable)
    def elsewhere():
        import logging

        from airflow.sdk import BaseHook

        logging.warning("from afar")
        return BaseHook.get_connection("service").login

    context(), settings(), elsewhere()
    BashOperator(task_id="shell", bash_command="echo {{ macros.mine.shout(params.left) }}")

    @task
    def letters():
        return ["a", "b", "c"]

    @task
    def join(x, y=""):
        return f"{x}{y}"

    @task
    def expect(got, want):
        assert list(got) == want, list(got)
        assert (len(got), got[-1], got[::-2], got[1:]) == (len(want), want[-1], want[::-2], want[1:])

    abc = letters()
    expect(join.expand(x=abc, y=[1, 2]), ["a1", "a2", "b1", "b2", "c1", "c2"])
    expect(join.expand_kwargs(abc.zip(abc).map(lambda pair: {"x": pair[0], "y": pair[1]})), ["aa", "bb", "cc"])

    joined = []

    @task_group
    def each(letter):
        @task.short_circuit
        def wanted(x):
            return x != "b"

        joined.append(join(letter, "!"))
        wanted(letter) >> joined[0]

    @task(trigger_rule="none_failed")
    def gather(got):
        assert [x for x in got if isinstance(x, str)] == ["a!", "c!"], got

    each.expand(letter=abc)
    gather(joined[0])

    expect(join.expand(x=abc.concat(abc)), ["a", "b", "c"] * 2)
    expect(join.expand(x=join.expand(x=abc, y=["1"]), y=["2"]), ["a12", "b12", "c12"])

    @task
    def own_file():
        import duckdb

        assert duckdb.connect("own.duckdb").sql("FROM made").fetchall() == [(42,)]

    TriggerDagRunOperator(task_id="sql", trigger_dag_id="sql", wait_for_completion=True, poke_interval=0.05) >> own_file()

    @task.branch
    def choose():
        return "taken"

    choose() >> [join.override(task_id="taken")("t"), join.override(task_id="passed")("p")]


data()
