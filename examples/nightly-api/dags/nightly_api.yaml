description: Adds each night's new events from a paged API to a table.
schedule: "@daily"
start_date: 2026-01-01
params:
  api: http://localhost:8000

tasks:
  events:
    http: "{{ params.api }}/events"
    query:
      after_id: "{{ high_water('id', 0) }}"
    records: data
    paginate: {next: meta.next}
    columns: {id: BIGINT, kind: VARCHAR, happened_at: TIMESTAMPTZ}
    output_table: events
    if_exists: append
