"""Reads from a query's syntax which columns of its tables it passes on, and under what names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from opwright.operators.sql.plans import Node

# each gives one of its first argument's values, as it is
_PICKING = {
    *("any_value", "arbitrary", "first", "last", "min", "max", "mode", "nullif"),
    *("arg_min", "arg_max", "argmin", "argmax", "min_by", "max_by"),
    *("lag", "lead", "first_value", "last_value", "nth_value"),
}


class Stage(NamedTuple):
    """A SELECT that a column passes through."""

    select: Node
    # its name for the table or the subquery that the column comes from
    called: str


class Source(NamedTuple):
    table: str
    column: str
    # from the outermost
    route: tuple[Stage, ...] = ()
    # it may be from another row than the columns that take the same route
    is_picked: bool = False

    @property
    def way(self) -> tuple[object, ...]:
        """Its route, as a key."""
        return self.table, *((id(stage.select), stage.called) for stage in self.route)


@dataclass(frozen=True)
class _Column:
    # in lower case
    name: str
    sources: list[Source]
    # the name of its table, and whether it goes only by that, like either side of a USING
    called: str = ""
    is_hidden: bool = False


class _Scope(NamedTuple):
    # with the queries of `with`
    tables: dict[str, list[_Column]]
    # those of the queries around a subquery
    outer: list[_Column]


def sources_of(query: Node, tables: dict[str, list[str]]) -> dict[str, list[Source]]:
    """By its name in lower case, what each column of the result may be a copy of.

    `tables` has the columns of each. A pivot's values, and those of a table function, have none.
    """
    known = {
        table.lower(): [_Column(name.lower(), [Source(table, name)]) for name in names]
        for table, names in tables.items()
    }
    return {column.name: column.sources for column in _of_query(query, _Scope(known, []))}


def _of_query(query: Node, scope: _Scope) -> list[_Column]:
    for entry in query["cte_map"]["map"]:
        columns = _renamed(_of_query(next(_queries_in(entry)), scope), entry["value"]["aliases"])
        scope = scope._replace(tables=scope.tables | {entry["key"].lower(): _numbered(columns)})
    if query["type"] == "SELECT_NODE":
        return _of_select(query, scope)
    parts = _queries_in([value for key, value in query.items() if key != "cte_map"])
    first, *others = (_of_query(part, scope) for part in parts)
    if query.get("setop_type") in ("EXCEPT", "INTERSECT"):
        return first
    if query.get("setop_type") != "UNION_BY_NAME":
        first = _numbered(first)
        others = [_renamed(other, [column.name for column in first]) for other in others]
    united: dict[str, list[Source]] = {}
    for column in (column for part in (first, *others) for column in part):
        united.setdefault(column.name, []).extend(column.sources)
    return [_Column(name, _distinct(sources)) for name, sources in united.items()]


def _of_select(select: Node, scope: _Scope) -> list[_Column]:
    given = _of_table(select["from_table"], select, scope)
    columns, perhaps = list[_Column](), list[_Column]()
    for item in select["select_list"]:
        if _is_star(item):
            columns += _of_star(item, given, scope)
        elif item["class"] == "STAR" and not item["alias"]:
            # `columns('a.*')` gives some of them, and so does `* like 'a%'`
            perhaps += _of_star(item, given, scope)
        elif stars := list(filter(_is_star, _arguments(item))):
            perhaps += _of_star(stars[0], given, scope)
        elif item["class"] == "POSITIONAL_REFERENCE":
            columns += _renamed(given[item["index"] - 1 : item["index"]], [item["alias"]])
        else:
            name = item["alias"] or item.get("column_names", [""])[-1]
            columns.append(_Column(name.lower(), _of_value(item, given + columns, scope)))
    names = {column.name for column in columns}
    columns += [column for column in perhaps if column.name not in names]
    return [_Column(column.name, column.sources) for column in columns]


def _is_star(item: Node) -> bool:
    return item["class"] == "STAR" and not item["columns"]


def _of_star(star: Node, given: list[_Column], scope: _Scope) -> Iterator[_Column]:
    excluded = {("", name.lower()) for name in star["exclude_list"]}
    excluded |= {(e["table"].lower(), e["column"].lower()) for e in star["qualified_exclude_list"]}
    replaced = {entry["key"].lower(): entry["value"] for entry in star["replace_list"]}
    renamed = {entry["key"]["column"].lower(): entry["value"] for entry in star["rename_list"]}
    for column in _in_sight(given, star["relation_name"]):
        if column.name in replaced:
            yield _Column(column.name, _of_value(replaced[column.name], given, scope))
        elif not excluded & {("", column.name), (column.called, column.name)}:
            yield _Column(renamed.get(column.name, column.name).lower(), column.sources)


def _of_value(expression: Node, given: list[_Column], scope: _Scope) -> list[Source]:
    if expression["class"] == "COLUMN_REF":
        called, name = ["", *expression["column_names"]][-2:]
        if own := _named(given, called, name):
            return own.sources
        outer = _named(scope.outer, called, name)
        return _picked(outer.sources) if outer else []
    if expression.get("subquery_type") == "SCALAR":
        inner = _of_query(expression["subquery"]["node"], scope._replace(outer=given + scope.outer))
        return _picked(source for column in inner for source in column.sources)
    choices = (_of_value(choice, given, scope) for choice in _choices(expression))
    return _picked(source for sources in choices for source in sources)


def _choices(expression: Node) -> list[Node]:
    """The expressions from whose values it only picks."""
    if expression["class"] == "CASE":
        return [*(case["then_expr"] for case in expression["case_checks"]), expression["else_expr"]]
    arguments, function = _arguments(expression), expression.get("function_name", "").lower()
    if expression["type"] == "OPERATOR_COALESCE" or function in ("greatest", "least"):
        return arguments
    if function == "if":
        return arguments[1:]
    return arguments[:1] if function in _PICKING else []


def _arguments(expression: Node) -> list[Node]:
    # DuckDB 1 has them as children
    arguments = [argument["expression"] for argument in expression.get("arguments", ())]
    return [*arguments, *expression.get("children", ())]


def _of_table(table: Node, select: Node, scope: _Scope) -> list[_Column]:
    """`table` is in the FROM of `select`."""
    if table["type"] == "JOIN":
        left = _of_table(table["left"], select, scope)
        if table["join_type"] in ("SEMI", "ANTI"):
            return left
        right = _of_table(table["right"], select, scope._replace(outer=left + scope.outer))
        return _joined(table, left, right)
    name = table.get("table_name", "").lower()
    called, columns = table["alias"].lower() or name, scope.tables.get(name, [])
    if table["type"] == "PIVOT":
        return [replace(c, called=called) for c in _of_table(table["source"], select, scope)]
    if table["type"] == "SUBQUERY":
        columns = _numbered(_of_query(table["subquery"]["node"], scope))
    stage = Stage(select, called)
    return [
        _Column(column.name, [s._replace(route=(stage, *s.route)) for s in column.sources], called)
        for column in _renamed(columns, table.get("column_name_alias", []))
    ]


def _joined(join: Node, left: list[_Column], right: list[_Column]) -> list[_Column]:
    shared = {name.lower() for name in join["using_columns"]}
    if join["ref_type"] == "NATURAL":
        shared = {column.name for column in left} & {column.name for column in right}
    columns = []
    for column in left:
        other = _named(right, "", column.name) if column.name in shared else None
        if other and not column.is_hidden:
            sides = {"RIGHT": other.sources, "FULL": _picked(column.sources + other.sources)}
            columns.append(_Column(column.name, sides.get(join["join_type"], column.sources)))
        columns.append(replace(column, is_hidden=True) if other else column)
    return columns + [replace(c, is_hidden=True) if c.name in shared else c for c in right]


def _in_sight(columns: list[_Column], called: str) -> Iterator[_Column]:
    if called:
        return (column for column in columns if column.called == called.lower())
    return (column for column in columns if not column.is_hidden)


def _named(columns: list[_Column], called: str, name: str) -> _Column | None:
    return next((c for c in _in_sight(columns, called) if c.name == name.lower()), None)


def _renamed(columns: list[_Column], names: list[str]) -> list[_Column]:
    """The first of them."""
    pairs = zip(columns, names, strict=False)
    return [replace(c, name=name.lower() or c.name) for c, name in pairs] + columns[len(names) :]


def _numbered(columns: list[_Column]) -> list[_Column]:
    """As DuckDB tells apart those of one name."""
    seen, names = Counter[str](), []
    for column in columns:
        name = column.name
        while seen[name]:
            name = f"{column.name}_{seen[column.name]}"
            seen[column.name] += 1
        seen[name] = 1
        names.append(name)
    return _renamed(columns, names)


def _picked(sources: Iterable[Source]) -> list[Source]:
    return _distinct(source._replace(is_picked=True) for source in sources)


def _distinct(sources: Iterable[Source]) -> list[Source]:
    return list({(source.way, source.column): source for source in sources}.values())


def _queries_in(value: Any) -> Iterator[Node]:
    """The outermost ones."""
    if isinstance(value, dict) and "cte_map" in value:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _queries_in(item)
