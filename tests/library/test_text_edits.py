"""The operators that edit or cut text, on the text that trips regular expressions."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright.operators.text.chunks import chunks
from opwright.operators.text.sentences import pieces

SAME = Ellipsis


@pytest.mark.parametrize(
    "markup, text",
    [
        ("<nav>Map</nav><main>Tides</main><aside>Ads</aside>", "Map\nTides\nAds"),
        (
            "<dl><dt>Oar</dt><dd>wood</dd></dl><details><summary>More</summary>here",
            "Oar\nwood\nMore\nhere",
        ),
        ("<button>Save</button><button>Quit</button>", "Save Quit"),
        ("<td>left</td><td>right</td>", "left right"),
        ("<table><tr><th>a<th>b<tr><td>1<td>2</table>", "a b\n1 2"),
        ("<port><name>Oban</name><pier>3</pier></port>", "Oban 3"),
        ("un<b>believ</b><span class=x>able</span>", "unbelievable"),
        (
            "<p>Run:</p><pre><code>if x:\n  y &lt; 1\n\n  z</code></pre>done",
            "Run:\nif x:\n  y < 1\n\n  z\ndone",
        ),
        ("<pre>  a<br>  b</pre>", "  a\n  b"),
        ("Ann <ann@example.net> wrote <ftp://example.net/a/>", SAME),
        ("a Map<String, Integer> and vector<int>", SAME),
        ("if a<b and c>d </3, or x<y", SAME),
        ("Dear <first name>,<br/>hello", "Dear <first name>,\nhello"),
        ("<!DOCTYPE html><!-- <p>no</p> --><style>p{}</style><template>no</template>yes", "yes"),
        ("<script src='a.js'/><title>T</title><o:p>x</o:p><input disabled>", "T\nx"),
        ("<note><![CDATA[fish &amp; chips]]></note>", "fish & chips"),
        ("<div>" * 3000 + "deep<p>er", "deep\ner"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_html(edited, markup, text):
    assert edited("strip_html", markup) == (markup if text is SAME else text)


@pytest.mark.parametrize(
    "before, after",
    [
        ("See https://example.net/wiki/Oar_(tool) now", "See now"),
        ("At http://example.net/a?x[0]=1&y[] or so", "At or so"),
        ("Docs (see https://example.net/a) help", "Docs (see) help"),
        ("Docs (https://example.net/a) help", "Docs help"),
        ("Use <https://example.net/a>.", "Use."),
        (
            '[Tides](https://example.net/t_(1) "Title");![map](http://example.net/m.png)',
            "Tides;map",
        ),
        ("[https://example.net](https://example.net) it", "it"),
        ("|Oar|www.example.net|12|", "|Oar||12|"),
        ("Oar,https://example.net/o,12,sold", "Oar,,12,sold"),
        ("Go to https://example.net,then rest", "Go to,then rest"),
        ("Go to https://example.net.Then rest", "Go to.Then rest"),
        ("Go to https://example.net/a—then rest", "Go to—then rest"),
        ("**https://example.net/a**bold", "****bold"),
        ("['https://example.net/a','keep']", "['','keep']"),
        ("Map https://example.net/@56.4,-5.4,12z here", "Map here"),
        ("Local http://[::1]:80/a and http://u:p@example.net/{id} end", "Local and end"),
    ],
)
def test_links(edited, before, after):
    assert edited("strip_links", before) == after


@pytest.mark.parametrize(
    "before, after",
    [
        ("Snow ❄ and ✈ then ⚠ care", "Snow and then care"),
        ("win🏳‍🌈now 1⃣", "win now"),
        ("Acme™ © 2020, p ↔ q, #1 *", SAME),
    ],
)
def test_emoji(edited, before, after):
    assert edited("strip_emoji", before) == (before if after is SAME else after)


@pytest.mark.parametrize(
    "before, after",
    [
        ("Tides turn[3][12], twice daily [1, 4-6].", "Tides turn, twice daily."),
        ("Take `row[3]` or x[2] or my_list[1], and $a_{[1]}$.", SAME),
        ("~~~\nprint(cells[4])\n~~~\n\n    total = cells[4]", SAME),
        ("first = cells[1]\nshow(cells[2])", SAME),
        ("It lies in [0, 1], and the list [2, 3] or [9, 4] is short.", SAME),
        ("It holds at p = 0.05 [7].", "It holds at p = 0.05."),
        ("Seals dive.[^1] Far.[^deep]\n\n[^1]: A book.", "Seals dive. Far."),
        ("Seals dive【12†L3-L9】.[note 2]", "Seals dive."),
        (
            "Dive.\ue200cite\ue202turn0search2\ue201 Yes:contentReference[oaicite:0]{index=0}",
            "Dive. Yes",
        ),
        ("Seals dive [[2]](https://example.net/s) \\[3\\]\\[4\\].", "Seals dive."),
        ("The element cells[2] is empty [5]–[8].", "The element cells[2] is empty."),
        ("A.\n\nREFERENCES\nKerr, Seals.\n\nAPPENDIX\nKept.", "A.\n\nAPPENDIX\nKept."),
        ("So\n\\[12\\]\nholds", SAME),
        ("Seals dive.\n\n**Bibliography**\nKerr, A. Seals.", "Seals dive."),
        ("Seals dive.\nVI. REFERENCES\n[1] Seals, 1999.", "Seals dive."),
        ("Seals dive.\n\nWorks Cited\n-----\nKerr 1999", "Seals dive."),
        ("海豹会潜水。\n五、参考文献\n[1] 海豹[M].", "海豹会潜水。"),
        ("A.\n# References\n## Books\nKerr 1999\n# Notes\nKept.", "A.\n# Notes\nKept."),
        (
            "A.\n\nReferences\nKerr 1999\n\nAppendix B: Tables\nKept.",
            "A.\n\nAppendix B: Tables\nKept.",
        ),
        ("A.\n\n6 References\nKerr 1999\n\n7 Data\nKept.", "A.\n\n7 Data\nKept."),
        ("A.\n== References ==\n{{reflist}}\n== Links ==\nKept.", "A.\n== Links ==\nKept."),
        ("# Rust\n## References\nThey let you borrow a value for a while.", SAME),
    ],
)
def test_citations(edited, before, after):
    assert edited("strip_references", before) == (before if after is SAME else after)


@pytest.mark.parametrize(
    "marked",
    [
        "It weighs approx. 5 kg, cf. Eq. 3 and Vol. 2.¦ Sgt. Kerr agrees.",
        "Oban Ltd. sells oars, nets, etc. to us.¦ We pay at 5 p.m.¦ Then we go.",
        "Das ist z.B. gut, vgl. Abb. 2 usw. und mehr.¦ Это т.е. пример.",
        "it rains.¦ we stay.",
        "Steps:¦\n1. Row out.¦\n2) Cast the net.¦ Wait.¦\na. Haul it.¦\n- Go home",
        "Do this: 1. Row out.¦ 2. Cast the net.",
        "### 2.4. Tides¦\nThey turn.",
        "A. Row out.¦\nB. Cast the net.",
        "IV. Tides¦\nThey turn.",
        "Tide Tables¦\nBoats need them.",
        "The boat was sold to\nMorag Kerr last year.¦ She\r\nrows it daily.",
        "We asked Dr.\nKerr about it.",
        "我们明天早上坐第一班船去岛上，然后\n在天黑之前回来。¦好吗？",
        "oars¦\nnets¦\nrope",
        "Run it:¦\n```\nx = a. B\n\ny = 2\n```¦\nDone.",
    ],
)
def test_sentences(run, marked):
    row, expected = {"text": marked.replace("¦", "")}, [part.strip() for part in marked.split("¦")]

    assert [made["sentence"] for made in run("split_sentences", [row])[0]] == expected
    assert run("measure_text", [row])[0][0]["sentence_count"] == len(expected)


@pytest.mark.parametrize(
    "before, after",
    [
        ("Row. Rest. Row.\n\nEat.", "Row. Rest.\n\nEat."),
        ("Row.\nRow.\n  - oars", "Row.\n  - oars"),
        ("buy our oars today\nbuy our oars today\nend", "buy our oars today\nend"),
        ("if a:\n    return x\nif b:\n    return x", SAME),
        ("a {\ncolor: red;\n}\nb {\ncolor: red;\n}", SAME),
        ("## Use\nRow.\n## Use\nSail.", SAME),
        ("a | b\n--- | ---\n1 | 2\n\na | b\n--- | ---\n3 | 4", SAME),
        ("In Eq. 4 it is low. In Eq. 6 it is high.", SAME),
        ("Kerr Ltd. sells oars. Kerr Ltd. sells nets.", SAME),
    ],
)
def test_repeated_sentences(edited, before, after):
    assert edited("strip_repeated_sentences", before) == (before if after is SAME else after)


def test_passages_of_code_are_not_deduplicated(run):
    code = "```\nimport collections.abc\n```"
    rows = [
        {"text": f"{code}\n{start} Sent from my telephone.\n- oars"} for start in ("A1.", "Bye.")
    ]

    assert run("dedup_passages", rows)[0][1] == {"text": f"{code}\nBye.\n- oars"}


def test_junk_lines_leave_code_and_tables(edited):
    kept = "```\n}\n```\n| a |\n|---|"

    assert edited("strip_junk_lines", f"***\n{kept}\n====") == kept


@pytest.mark.parametrize(
    "text, size, overlap, expected",
    [
        ("rowing well-made boats", 12, 0, ["rowing ", "well-made ", "boats"]),
        ("aa bb cc dd", 6, 3, ["aa bb ", "bb cc ", "cc dd"]),
        ("abcde fg", 5, 0, ["abcde", " fg"]),
        ("xyo\u0308zz", 3, 0, ["xy", "o\u0308z", "z"]),
        ("好👨‍👩‍👧好", 3, 0, ["好", "👨‍👩‍👧", "好"]),
        ("ผมชอบกินข้าว", 6, 0, ["ผมชอบ", "กิน", "ข้าว"]),
    ],
)
def test_chunks(text, size, overlap, expected):
    assert list(chunks(text, size, overlap)) == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text('aB1 .\n\r-|`"好。😀\ud800', max_size=40), st.integers(1, 9))
def test_sentences_and_chunks_lose_nothing(text, size):
    made = list(chunks(text, size, 0))

    assert "".join(made) == "".join(piece.text for piece in pieces(text)) == text
    assert all(0 < len(chunk) <= size for chunk in made)


def test_thai_words_are_counted(run):
    row = {"text": "ผมชอบกินข้าว ok"}

    assert run("measure_text", [row])[0][0]["word_count"] == 5
    assert run("keep_by_word_count", [row])[0] == [row]


def test_stop_words_are_a_real_list_of_the_chosen_language(edited):
    assert edited("strip_stopwords", "They were rowing because it's calm") == "rowing calm"
    assert edited("strip_stopwords", "Wir rudern mit dem Boot", languages=["de"]) == "rudern Boot"
    with pytest.raises(ValueError, match="no stop words for 'xx'"):
        edited("strip_stopwords", "", languages=["xx"])
