{{ config(materialized='incremental', unique_key='id') }}
select *, '{{ var("stamp") }}' as stamp from {{ ref('named') }}
