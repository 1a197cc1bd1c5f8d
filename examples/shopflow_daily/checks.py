from typing import Any

import duckdb


def adds_up(ingested: dict[str, Any], context: Any) -> dict[str, int]:
    """Compares the day's sales with what was ingested."""
    query = "select coalesce(sum(orders), 0), coalesce(sum(cents), 0) from merchant_sales where day = ?"
    with duckdb.connect(f"{ingested['folder']}/shopflow.duckdb", read_only=True) as warehouse:
        [(orders, cents)] = warehouse.execute(query, [context.interval.start.date()]).fetchall()
    modelled = {"orders": orders, "cents": cents}
    if (orders, cents) != (ingested["orders"], ingested["cents"]):
        context.fail("merchant_sales does not add up to what was ingested", modelled)
    context.metric("orders", orders)
    return modelled
