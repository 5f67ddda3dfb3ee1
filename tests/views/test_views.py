from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from opwright.checking.changes import Changes
from opwright.checking.evidence import Run
from opwright.data.records import Record
from opwright.sandbox.channel import Fault
from opwright.views import html
from opwright.views.tables import change_table, row_table
from opwright.views.terminal import changed_rows, value_text
from opwright.views.values import MISSING, compared, view_of

TEXT = st.lists(st.sampled_from('ab 1"\\\n\té字😀م'), max_size=20).map("".join)
WIDE = {f"f{n}": n for n in range(200)}
CHAT = [{"role": role, "content": f"turn {n}"} for n, role in enumerate(["user", "assistant"] * 10)]
HOSTILE = '"><script>alert(1)</script>{{7*7}}[red]\x1b[2J\u202e\ud800'


class Rendered(HTMLParser):
    def __init__(self, call, view):
        super().__init__()
        self.elements, self._open = [], []
        template = '{% import "rows.html" as rows %}{{ rows.' + call + "(view) }}"
        self.source = html.environment().from_string(template).render(view=view)
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.elements.append(dict(attributes) | {"tag": tag, "text": ""})
        self._open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, text):
        for element in self._open:
            element["text"] += text

    def texts(self, **wanted):
        wanted = {name.replace("_", "-"): value for name, value in wanted.items()}
        return [one["text"] for one in self.elements if wanted.items() <= one.items()]


def marks(value):
    return [piece.text for piece in value.pieces if piece.marked]


def printed(runs, reads=()):
    console = Console(width=100)
    with console.capture() as captured:
        console.print(changed_rows(Changes(runs, 0, "", "", reads)))
    return [" ".join(line.split()) for line in captured.get().splitlines()]


@settings(max_examples=100)
@given(TEXT, TEXT)
def test_pieces_add_up_to_each_text_and_what_is_unmarked_is_shared(old, new):
    sides = compared(old, new)
    assert ["".join(piece.text for piece in side.pieces) for side in sides] == [old, new]
    assert len({"".join(p.text for p in side.pieces if not p.marked) for side in sides}) == 1
    assert any(side.differs for side in sides) == (old != new)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (" a b  c ", '"·a b··c·"'),
        ("a\u200bb\xa0c\td\r\n", '"a⟨ZWSP⟩b⟨NBSP⟩c⇥d⟨CR⟩↵"'),
        ("\u202eabc\x1b", '"⟨U+202E⟩abc⟨U+001B⟩"'),
        ("👩\u200d💻 ❤\ufe0f", '"👩\u200d💻 ❤\ufe0f"'),
        ("שלום 1", '"\u2068שלום 1\u2069"'),
    ],
)
def test_what_cannot_be_seen_is_spelled_out(text, shown):
    assert value_text(view_of(text)).plain == shown


def test_a_joiner_shows_once_it_is_the_change():
    old, _ = compared("می\u200cروم", "میروم")
    assert "U+200C" in marks(old)


@pytest.mark.parametrize("words", [6, 2000])
def test_a_change_in_spaces_alone_marks_no_word(words):
    old, new = compared("so  it is. " * (words // 4), " ".join(["so it is."] * (words // 4)))
    assert set(marks(old)) == {" "} and marks(new) == []


def test_values_that_look_alike_are_told_apart():
    values = [None, MISSING, "", "null", "missing", 7, "7", True, "true", [], "[]", {}]
    texts = [Rendered("value", view_of(value)).elements[0]["text"].strip() for value in values]
    assert len(set(texts)) == len(values)


def test_a_long_value_shows_its_change_at_once_and_unfolds_whole():
    filler = "word " * 1000
    page = Rendered("value", compared(f"{filler}cat {filler}.", f"{filler}dog {filler}.")[1])
    (brief,), (whole,) = page.texts(tag="summary"), page.texts(tag="details")
    assert "dog" in brief and len(brief) < 400 and f"{filler}dog {filler}." in whole


def test_a_huge_value_is_bounded_and_keeps_its_change():
    filler = "word " * 50_000
    old, new = compared(f"{filler}cat {filler}", f"{filler}dog {filler}")
    assert (marks(old), marks(new)) == (["cat"], ["dog"])
    assert sum(len(piece.text) for piece in new.pieces) < 20_100


def test_a_chat_is_a_conversation_whose_changed_turn_is_open():
    edited = [*CHAT[1:17], {"role": "assistant", "content": "turn seventeen"}, *CHAT[18:]]
    lines = printed([Run("", [{"messages": CHAT}], [{"messages": edited}], line=3)])
    assert '- messages user: "turn 0"' in lines and '+ messages assistant: "turn 1"' in lines
    assert 'assistant: "turn seventeen"' in lines
    page = Rendered("value", compared(CHAT, edited)[1])
    assert page.texts(tag="ins") == ["seventeen"] and len(page.texts(tag="dt")) == 19
    assert not any("seventeen" in folded for folded in page.texts(tag="details"))


def test_a_turn_keeps_its_tool_calls():
    chat = [{"role": "assistant", "tool_calls": [{"name": "search"}]}]
    assert value_text(view_of(chat)).plain == 'assistant: missing {tool_calls: [{name: "search"}]}'


def test_a_wide_row_leads_with_what_was_read_and_made():
    run = Run("", [WIDE], [WIDE | {"f199": "199", "sum": 7}], line=12)
    table = change_table([run], ["f150"])
    assert (table.before[:2], table.after) == (["f150", "f199"], ["f199", "sum"])
    page = Rendered("changes", table)
    assert page.texts(data_line="12", data_field="f199") == ["199", '"199"']
    assert page.texts(data_field="f77") == ["77"] and page.texts(tag="summary") == ["196 more"]
    assert {"f150 150", "+ sum 7", "… 196 more fields"} <= set(printed([run], ["f150"]))


def test_long_fields_that_it_does_not_touch_leave_room_for_the_output():
    row = {"id": 7, "title": "t" * 60, "body": "b" * 900, "url": "u" * 50, "text": "a b " * 20}
    table = change_table([Run("", [row], [row | {"words": 40}])], ["text"])
    assert (table.before, table.after) == (["text", "id", "title"], ["words"])
    assert [cell.field for cell in table.rows[0].outputs[0].folded] == ["body", "url"]


def test_changes_that_do_not_fit_are_counted_on_their_fold():
    table = change_table([Run("", [WIDE], [dict.fromkeys(WIDE)])])
    assert Rendered("changes", table).texts(tag="summary") == ["188 more, 188 changed"]


def test_a_made_field_is_not_hidden_by_those_that_were_removed():
    table = change_table([Run("", [WIDE], [{"f90": 90, "sum": 7}])])
    assert table.after[0] == "sum" and "f90" in table.before


def test_the_deepest_row_that_can_be_read_can_be_shown():
    deep = "end"
    for _ in range(100):
        deep = {"in": deep}
    assert "1 more field" in Rendered("value", view_of(deep)).source


def test_a_long_turn_among_short_ones_unfolds_whole():
    chat = [*CHAT, {"role": "user", "content": "word " * 2000 + "."}]
    assert chat[-1]["content"] in Rendered("value", view_of(chat)).elements[0]["text"]


def test_each_outcome_is_named():
    row = {"a": 1}
    runs = [
        Run("", [row], [row], line=2),
        Run("", [row], [], line=3),
        Run("", [row], [], Fault("rejected", "no date"), 5),
        Run("output 1", [], [{"b": 2}]),
    ]
    page = Rendered("changes", change_table(runs))
    assert [" ".join(text.split()) for text in page.texts(tag="tbody")] == [
        *("2 kept 1 missing", "3 dropped 1", "5 set aside 1 no date", "output 1 made 2")
    ]


@pytest.mark.parametrize("call", ["table", "changes"])
def test_data_stays_text(call):
    row = WIDE | {HOSTILE: [{"role": HOSTILE, "content": HOSTILE}], "o": {HOSTILE: [HOSTILE]}}
    runs = [Run(HOSTILE, [WIDE], [row]), Run("", [row], [], Fault("raised", HOSTILE))]
    view = row_table([Record(1, row)], [HOSTILE]) if call == "table" else change_table(runs)
    page = Rendered(call, view)
    assert not page.texts(tag="script") and not any("style" in one for one in page.elements)
    for shown in (page.elements[0]["text"], "".join(printed(runs))):
        assert "<script>alert(1)</script>{{7*7}}[red]" in shown
        assert not {"\x1b", "\u202e", "\ud800"} & set(shown + page.source)
