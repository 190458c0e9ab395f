"""The peers that are data engines. Each gets a row's columns, loads them into its own memory, and returns a function
that runs the row and one that turns its result into arrays. The arrays are those that run.py reads from a module."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

Columns = dict[str, dict[str, Any]]  # by table and by name
Contender = tuple[Callable[[], Any], Callable[[Any], list[Any]]]

LAST_SHIP_DAY, SEGMENT, DAY = 2436, 1, 1169

SQL = {
    "group_sum": "SELECT key, sum(term)::BIGINT FROM rows GROUP BY key",
    "semi_join": "SELECT key FROM queries SEMI JOIN keys USING (key)",
    "join_unsorted": "SELECT queries.rowid AS first, keys.rowid AS second FROM queries JOIN keys USING (key)",
    "argsort_strings": "SELECT rowid FROM strings ORDER BY text, rowid",
    "tpch_q1": f"""SELECT return_flag, status, sum(quantity), sum(price), sum(price * (1 - discount)),
        sum(price * (1 - discount) * (1 + tax)), sum(discount), count(*)
        FROM lines WHERE ship_day <= {LAST_SHIP_DAY} GROUP BY ALL ORDER BY ALL""",
    "tpch_q3": f"""SELECT orders.key, sum(price * (1 - discount)) AS revenue, day
        FROM customers JOIN orders ON customers.key = customer JOIN lines ON orders.key = order_key
        WHERE segment = {SEGMENT} AND day < {DAY} AND ship_day > {DAY} GROUP BY ALL ORDER BY revenue DESC, day LIMIT 10""",
    "tpch_q6": """SELECT coalesce(sum(price * discount), 0) FROM lines
        WHERE ship_day >= 731 AND ship_day < 1096 AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24""",
}


def as_arrays(row: str, columns: list[Any]) -> list[Any]:
    """An engine may give the rows of a join or a grouping in any order."""
    if row in ("semi_join", "join_unsorted", "group_sum"):
        order = np.argsort(columns[0])
        return [column[order] for column in columns]
    if row == "tpch_q1":
        totals = np.zeros((6, 6))
        for flag, status, *sums in zip(*columns):
            totals[2 * "ANR".index(chr(int(flag))) + (status == ord("O"))] = sums
        return [totals.ravel()]
    return [np.stack(columns, axis=1).astype(float).ravel()] if row.startswith("tpch") else columns


def arrow_tables(tables: Columns) -> dict[str, Any]:
    arrow = importlib.import_module("pyarrow")
    if "strings" not in tables:
        return {name: arrow.table(columns) for name, columns in tables.items()}
    offsets, text = tables["strings"]["offsets"], tables["strings"]["bytes"]
    strings = arrow.LargeStringArray.from_buffers(len(offsets) - 1, arrow.py_buffer(offsets), arrow.py_buffer(text))
    return {"strings": arrow.table({"text": strings})}


def duckdb(row: str, tables: Columns, threads: int) -> Contender:
    database = importlib.import_module("duckdb").connect(config={"threads": threads})
    for name, table in arrow_tables(tables).items():
        database.from_arrow(table).create(name)
    if row != "argsort_strings":
        database.execute("SET preserve_insertion_order = false")
    return (
        lambda: database.sql(SQL[row]).to_arrow_table(),
        lambda result: as_arrays(row, [column.to_numpy() for column in result.columns]),
    )


def polars(row: str, tables: Columns, _threads: int) -> Contender:
    pl = importlib.import_module("polars")
    frames, col = {name: pl.from_arrow(table).lazy() for name, table in arrow_tables(tables).items()}, pl.col
    revenue = col("price") * (1 - col("discount"))
    totals = [col("quantity"), col("price"), revenue, revenue * (1 + col("tax")), col("discount")]
    plans: dict[str, Callable[[], Any]] = {
        "group_sum": lambda: frames["rows"].group_by("key").agg(col("term").cast(pl.Int64).sum()),
        "semi_join": lambda: frames["queries"].join(frames["keys"], on="key", how="semi"),
        "join_unsorted": lambda: frames["queries"]
        .with_row_index("first")
        .join(frames["keys"].with_row_index("second"), on="key")
        .select("first", "second"),
        "argsort_strings": lambda: frames["strings"].select(pl.arg_sort_by("text", maintain_order=True)),
        "tpch_q1": lambda: frames["lines"]
        .filter(col("ship_day") <= LAST_SHIP_DAY)
        .group_by("return_flag", "status")
        .agg(*(total.sum().alias(str(k)) for k, total in enumerate(totals)), pl.len()),
        "tpch_q3": lambda: frames["customers"]
        .filter(col("segment") == SEGMENT)
        .select(customer="key")
        .join(frames["orders"].filter(col("day") < DAY), on="customer")
        .join(frames["lines"].filter(col("ship_day") > DAY), left_on="key", right_on="order_key")
        .group_by("key", "day")
        .agg(revenue=revenue.sum())
        .sort("revenue", "day", descending=[True, False])
        .head(10)
        .select("key", "revenue", "day"),
        "tpch_q6": lambda: frames["lines"]
        .filter(col("ship_day").is_between(731, 1095), col("discount").is_between(0.05, 0.07), col("quantity") < 24)
        .select((col("price") * col("discount")).sum()),
    }
    return plans[row]().collect, lambda result: as_arrays(row, [column.to_numpy() for column in result.get_columns()])


def pytorch(row: str, tables: Columns, _threads: int) -> Contender:
    torch, lines = importlib.import_module("torch"), tables["lines"]

    def first() -> Any:
        flag, revenue = lines["return_flag"], lines["price"] * (1 - lines["discount"])
        group = 2 * ((flag > ord("A")).int() + (flag > ord("N"))) + (lines["status"] == ord("O"))
        group = torch.where(lines["ship_day"] <= LAST_SHIP_DAY, group, 6)
        weights = [lines["quantity"], lines["price"], revenue, revenue * (1 + lines["tax"]), lines["discount"], None]
        return torch.stack([torch.bincount(group, weight, 7)[:6] for weight in weights], dim=1).cpu()

    def third() -> Any:
        customers, orders = tables["customers"], tables["orders"]
        buyers = customers["key"][customers["segment"] == SEGMENT].sort().values
        at = torch.searchsorted(buyers, orders["customer"]).clamp(max=len(buyers) - 1)
        placed = ((orders["day"] < DAY) & (buyers[at] == orders["customer"])).nonzero().ravel()
        keys, order = orders["key"][placed].sort()
        at = torch.searchsorted(keys, lines["order_key"], out_int32=True).clamp(max=len(keys) - 1)
        kept = ((lines["ship_day"] > DAY) & (keys[at] == lines["order_key"])).nonzero().ravel()
        revenues, best = torch.bincount(at[kept], lines["price"][kept] * (1 - lines["discount"][kept])).topk(10)
        return torch.stack([keys[best], revenues, orders["day"][placed[order[best]]]], dim=1).cpu()

    return {"tpch_q1": first, "tpch_q3": third}[row], lambda result: [result.numpy().ravel()]
