select id, name from {{ source('raw', 'kinds') }} join {{ ref('names') }} using (kind)
