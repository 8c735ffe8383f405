from airflow.sdk import DAG, Variable, task

seen = []
setting = Variable.get("setting", "old")

with DAG("state"):

    @task
    def look(before=None):
        seen.append(1)
        return [len(seen), setting]

    @task
    def change(before):
        Variable.set("setting", "new")

    look(look(change(look(look()))))
