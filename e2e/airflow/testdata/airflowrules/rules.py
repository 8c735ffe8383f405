from airflow.exceptions import AirflowSkipException
from airflow.sdk import DAG, task, task_group


@task
def act(how=None):
    if how == "fail":
        raise ValueError("as asked")
    if how == "skip":
        raise AirflowSkipException
    return how


@task.branch
def choose(how):
    return "each.left" if how == "left" else "each.right"


def step(task_id, how=None, **options):
    return act.override(task_id=task_id, **options)(how)


@task_group
def each(how):
    first = step("first", how)
    first >> [step("second"), step("rescue", trigger_rule="one_failed")]
    chosen = choose(first)
    chosen >> [step("left"), step("right")]


with DAG("rules"):
    each.expand(how=["left", "fail", "skip", "right"])

    some = act.override(task_id="some").expand(how=["do", "skip"])
    some >> [step("needs_all"), step("needs_one", trigger_rule="one_success")]

    for name, setup, work in [("a", None, "fail"), ("b", "fail", None), ("c", "skip", None)]:
        up, down = step(f"{name}_up", setup), step(f"{name}_down")
        up >> step(f"{name}_work", work) >> step(f"{name}_always", trigger_rule="all_done") >> down.as_teardown(setups=up)

with DAG("tidy"):
    up = step("up")
    up >> step("work") >> step("down", "fail").as_teardown(setups=up)
