"""A table with no rows may not say what columns it has. It then has those that a query names."""

from opwright.operators.sql.database import Database
from opwright.operators.sql.plans import Node, nodes_in, syntax_of
from opwright.operators.sql.staging import without_rows
from opwright.operators.sql.tables import Table


def give_columns(database: Database, sql: str) -> None:
    if not (blank := [table for table in database.tables.values() if table.is_blank]):
        return
    nodes = list(nodes_in(syntax_of(database, sql)))
    others = (table for table in database.tables.values() if not table.is_blank)
    taken = {column.lower() for table in others for column in table.columns.values()}
    taken |= {node["alias"].lower() for node in nodes if node.get("alias")}
    for table in blank:
        if names := _names_for(table, nodes, taken):
            table.use(without_rows(names))
            database.show(table)


def _names_for(table: Table, nodes: list[Node], taken: set[str]) -> list[str]:
    """`taken` are the names that mean something else, unless they are qualified."""
    uses = [node for node in nodes if str(node.get("table_name")).lower() == table.name.lower()]
    called = {(use["alias"] or table.name).lower() for use in uses}
    names = []
    for node in nodes if uses else ():
        names += node.get("using_columns", ())
        *qualifiers, name = node.get("column_names") or [""]
        is_its_own = qualifiers[-1].lower() in called if qualifiers else name.lower() not in taken
        if is_its_own and name.lower() not in ("", "rowid"):
            names.append(name)
    return list({name.lower(): name for name in names}.values())
