"""Finds the columns that a query gives under another name, as in `o.city as their_city`."""

import json
from collections import defaultdict

from opwright.operators.sql.database import Database
from opwright.operators.sql.plans import nodes_in
from opwright.operators.sql.tables import Table, sql_text


def renamed_columns(database: Database, query: str, table: Table) -> list[dict[str, str]]:
    """For each name that the query calls the table by: its fields, by their new names."""
    ((parsed,),) = database.run(f"select json_serialize_sql({sql_text(f'from {query}')})")
    nodes = list(nodes_in(json.loads(parsed)))
    tables = {n["alias"]: str(n["table_name"]) for n in nodes if n.get("type") == "BASE_TABLE"}
    fields = {column.lower(): field for field, column in table.columns.items()}
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for node in nodes:
        if node.get("class") != "COLUMN_REF" or not node["alias"]:
            continue
        names: list[str] = node["column_names"]
        column, called = names[-1], names[-2] if len(names) > 1 else ""
        is_its_own = not called or tables.get(called, called).lower() == table.name.lower()
        if is_its_own and column.lower() in fields and column != node["alias"]:
            groups[called][node["alias"]] = fields[column.lower()]
    return list(groups.values())
