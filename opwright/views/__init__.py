"""How values and rows are shown, for the report, the page and the terminal.

`values` and `tables` make plain view models, `templates/rows.html` renders them, and `views.css`
styles them. The macros write no script and no inline style.

    from opwright.views import html, tables, values

    jinja = html.environment(my_templates)      # escapes, and finds rows.html
    css = html.stylesheet()                     # serve or inline it; its variables are for you too
    one = values.view_of(row["text"])
    plain = tables.row_table(records, first=["text"])
    changes = tables.change_table(runs, reads=["text"])

    {% import "rows.html" as rows %}
    {{ rows.value(one) }}  {{ rows.table(plain) }}  {{ rows.changes(changes) }}
    {% call(row) rows.changes(changes) %}<button>Right</button>{% endcall %}    a cell of your own

`runs` come from `checking.changes.runs_of(evidence)`, or are made like
`Run("", [before], after, fault, line)`. Each cell has `data-line` (empty for a row that is not in
the file), `data-field` and `data-side` ("before" or "after"). A cell of the output also has
`data-output`, the place of its row among those that the input became, from 0.
"""
