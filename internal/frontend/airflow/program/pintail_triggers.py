"""Stands in for Airflow's triggerer, one slice of time at once."""

from __future__ import annotations

import asyncio
import contextlib
import os
import traceback
from datetime import datetime, timezone
from typing import Any

from airflow.exceptions import AirflowFailException, AirflowSkipException
from airflow.sdk import BaseOperator
from airflow.sdk.bases.operator import TRIGGER_FAIL_REPR, TriggerFailureReason
from airflow.sdk.execution_time import task_runner
from airflow.sdk.timezone import parse
from airflow.triggers.base import BaseTaskEndEvent

from pintail_sdk import sdk

TIME_TRIGGER = "airflow.providers.standard.triggers.temporal.DateTimeTrigger"


def times(deferred: Any) -> dict[str, str]:
    """Says when a task that has just been deferred is worth waking, and when it times out."""
    found = {}
    if deferred.classpath == TIME_TRIGGER:
        moment = deferred.trigger_kwargs["moment"]
        found["wake"] = (moment if isinstance(moment, datetime) else sdk.unpack(moment)).isoformat()
    if deferred.trigger_timeout is not None:
        found["deadline"] = (datetime.now(timezone.utc) + deferred.trigger_timeout).isoformat()
    return found


def wait(deferral: dict[str, Any], seconds: float, details: Any) -> None:
    """Runs a trigger, and puts in details how the task is to resume. If the slice runs out first, the process ends."""
    left = float("inf")
    if "deadline" in deferral:
        left = (parse(deferral["deadline"]) - datetime.now(timezone.utc)).total_seconds()
    try:
        # A trigger gets one look even when it is late, since the wait for a slot is not its fault.
        event = asyncio.run(first_event(deferral, details, min(seconds, max(left, 1)), is_last=left <= seconds))
        method, kwargs = resumption(deferral, event)
    except Exception as error:
        method = TRIGGER_FAIL_REPR
        kwargs = {"error": f"the trigger failed: {error!r}", "traceback": traceback.format_exception(error)}
    task_runner.SUPERVISOR_COMMS.tell("PintailResume")
    details.ti_context.next_method, details.ti_context.next_kwargs = method, sdk.pack(kwargs)


def resumption(deferral: dict[str, Any], event: Any) -> tuple[str, dict[str, Any]]:
    if event is None:
        return TRIGGER_FAIL_REPR, {"error": TriggerFailureReason.TRIGGER_TIMEOUT.value}
    if isinstance(event, BaseTaskEndEvent):
        BaseOperator.end_from_trigger_event = end_from_trigger_event
        return "end_from_trigger_event", {"state": event.task_instance_state.value, "xcoms": event.xcoms or {}}
    return deferral["next_method"], {**sdk.unpack(deferral["next_kwargs"]), "event": event.payload}


def end_from_trigger_event(self: Any, context: Any, state: str, xcoms: dict[str, Any]) -> None:
    for key, value in xcoms.items():
        context["ti"].xcom_push(key, value)
    if state != "success":
        raise (AirflowSkipException if state == "skipped" else AirflowFailException)("its trigger has ended it")


async def first_event(deferral: dict[str, Any], details: Any, seconds: float, is_last: bool) -> Any:
    """Gives None if the trigger has timed out."""
    trigger = sdk.import_string(deferral["classpath"])(**sdk.unpack(deferral["kwargs"]))
    trigger.task_instance, trigger.trigger_id = details.ti, 0

    async def listen() -> Any:
        with contextlib.suppress(ImportError):
            import greenback

            await greenback.ensure_portal()
        async for event in trigger.run():
            return event
        raise RuntimeError("it ended without an event")

    listening = asyncio.create_task(listen())
    await asyncio.wait([listening], timeout=seconds)
    if not listening.done() and not is_last:
        # Cancellation tells many a trigger to stop the job that it watches, so it just goes with its process.
        task_runner.SUPERVISOR_COMMS.tell("PintailReply", '{"unfired": true}')
        os._exit(0)
    timed_out = listening.cancel()
    await asyncio.wait([listening])
    with contextlib.suppress(Exception):
        await trigger.cleanup()
    return None if timed_out else listening.result()
