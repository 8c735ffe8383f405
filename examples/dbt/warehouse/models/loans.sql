{{ config(materialized='incremental', unique_key='loan_id') }}

select loan_id, book_id, borrowed, returned
from {{ source('raw', 'loans') }}
{% if is_incremental() %}
where loan_id not in (select loan_id from {{ this }} where returned is not null)
{% endif %}
