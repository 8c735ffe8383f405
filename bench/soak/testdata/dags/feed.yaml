schedule: 6s
max_active_runs: 1
tasks:
  change:
    conn_id: app
    sql: |
      CREATE TABLE IF NOT EXISTS items (id INTEGER PRIMARY KEY, price INTEGER, version INTEGER);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50)
      REPLACE INTO items SELECT abs(random() % 200), i, unixepoch() FROM n;
      DELETE FROM items WHERE price = 7;
  items: {extract: items, from_conn_id: app, output_table: raw.items, cursor: version, deletes: delete, depends_on: change}
  events: {load: drop/*.csv, only: new, output_table: raw.events}
  latest: {transform: "FROM {{ ref('events') }}", output_table: latest, if_exists: merge, key: [id], dedupe: turn}
  prices: {transform: "SELECT id, price FROM {{ ref('items') }}", output_table: prices, if_exists: history, key: [id]}
  file: {export: "{{ ref('latest') }}", to: out/latest.xlsx}
  tell: {mail: team@example.com, subject: "News of {{ ds }}", table: "{{ ref('items') }}", attach: "{{ ref('file') }}"}
  tidy: {sql: DELETE FROM prices WHERE valid_to IS NOT NULL, depends_on: prices, teardown: true}
