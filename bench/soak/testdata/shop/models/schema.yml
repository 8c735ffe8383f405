sources:
  - name: raw
    tables: [{name: kinds}]
models:
  - name: stamped
    columns:
      - name: id
        data_tests: [unique, not_null]
snapshots:
  - name: versions
    relation: ref('stamped')
    config:
      unique_key: id
      strategy: check
      check_cols: all
      post_hook: delete from {{ this }} where dbt_valid_to is not null
