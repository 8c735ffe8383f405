-- When the first try began, for a task that has been retried since it was last cleared.
ALTER TABLE task_instances ADD COLUMN first_started_at BIGINT;

UPDATE task_instances SET first_started_at = (
    SELECT min(e.started_at) FROM earlier_attempts e
    WHERE e.run_key = task_instances.run_key AND e.task_id = task_instances.task_id AND e.map_index = task_instances.map_index
    AND e.try_number >= task_instances.try_number - task_instances.retries_used
) WHERE retries_used > 0;
