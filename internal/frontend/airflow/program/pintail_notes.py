"""Names what a project has set up that has no effect here."""

from __future__ import annotations

import os

from airflow import settings

from pintail_sdk import sdk


def about_project(project: str, wants_remote_logging: bool) -> list[str]:
    notes = [
        f"the plugin {os.path.relpath(name, project) if os.path.isabs(name) else name} does not load: {error}"
        for name, error in sdk.plugin_errors().items()
    ]
    if wants_remote_logging:
        notes.append("remote_logging has no effect; Pintail's setting shared_path keeps logs in a bucket")
    if settings.POLICY_PLUGIN_MANAGER.hook.task_instance_mutation_hook.get_hookimpls():
        notes.append("the policy task_instance_mutation_hook is not run; task_policy is")
    return notes
