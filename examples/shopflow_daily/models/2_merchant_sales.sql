SELECT merchant, count(*) AS orders, sum(cents) AS cents
FROM stg_orders
WHERE interval_start >= :start AND interval_start < :end
GROUP BY merchant
