schedule: 10s
max_active_runs: 1
reuse: true
tasks:
  ready: {transform: "SELECT range AS id, range % 3 AS kind FROM range(200)", output_table: raw.kinds}
  shop: {dbt: shop, vars: {stamp: "{{ ts }}"}}
