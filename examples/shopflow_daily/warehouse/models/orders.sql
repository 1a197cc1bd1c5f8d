-- dbt filters the source to the run's interval, and replaces that day's rows.
{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='ordered_at', batch_size='day', begin='2024-10-01') }}

select id, merchant, channel, cents, ordered_at::timestamp as ordered_at
from {{ source('shop', 'orders') }}
