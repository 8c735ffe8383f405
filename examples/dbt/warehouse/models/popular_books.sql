select title, count(*) as loans, count(*) filter (returned is null) as on_loan
from {{ ref('loans') }}
join {{ ref('books') }} using (book_id)
where borrowed <= '{{ var("today") }}'
group by title
order by loans desc, title
