SELECT id, merchant, channel, cents
FROM orders
WHERE at >= :start AND at < :end
