import asyncio
import os

from airflow.plugins_manager import AirflowPlugin
from airflow.triggers.base import BaseTrigger, TriggerEvent


def shout(text):
    return text.upper()


class Mine(AirflowPlugin):
    name = "mine"
    macros = [shout]


class Appears(BaseTrigger):
    def __init__(self, path):
        super().__init__()
        self.path = path

    def serialize(self):
        return "mine.Appears", {"path": self.path}

    async def run(self):
        open(self.path + ".watched", "w").close()
        while not os.path.exists(self.path):
            await asyncio.sleep(0.05)
        yield TriggerEvent({"seen": self.path})
