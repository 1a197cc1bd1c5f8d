{{ config(materialized='table') }}

select ordered_at::date as day, merchant, country, count(*) as orders, sum(cents) as cents
from {{ ref('orders') }}
left join {{ ref('merchants') }} using (merchant)
group by all
