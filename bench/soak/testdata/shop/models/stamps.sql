{{ config(materialized='incremental', pre_hook="{% if is_incremental() %} delete from {{ this }} {% endif %}") }}
select stamp, count(*) as n from {{ ref('stamped') }} group by stamp
