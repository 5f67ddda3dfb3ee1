"""Numbers, dates, names and answers: read rightly, or set aside with the cause."""

import sys

import pytest

import opwright


@pytest.mark.parametrize(
    "text, number",
    [
        *[
            (text, -12.5)
            for text in ("(12.50)", "(€12.50)", "USD (12.50)", "(12.50) USD", "12.50-")
        ],
        *[(text, -12.5) for text in ("—12.5", "$ -12.50", "- $12.50", "EUR-12,50", "minus 12.5")],
        *[(text, -12.5) for text in ("Loss: (12.5%)", "－12.5", "12,50 €-", "−£12.5")],
        *[(text, 12) for text in ("Oars - 12", "12-pack", "12,- €", "12 mm", "12MB", "12千克")],
        *[(text, 3e6) for text in ("£3mn", "3 Mio. €", "$3MM", "3-million", "30 lakhs", "3M€")],
        *[
            (text, 3e6)
            for text in ("3 млн", "300萬", "3百万", "3e6", "3.0E+06", "3 × 10⁶", "3000k")
        ],
        *[(text, 2.5e9) for text in ("2.5B", "2.5 B views", "$2.5B")],
        *[(text, 12) for text in ("12 usd", "12 рублей", "12 человек", "12 บาท", "12 W", "12 bpm")],
        *[(text, 12) for text in ("Max: 12", "12 min", "$12+tax", "from $12", "Turnover 12")],
        ("$2b", 2e9),
        ("$1.5T", 1.5e12),
        ("₹2 crore", 2e7),
        ("5 hundred thousand", 5e5),
        ("-2,5e-3", -0.0025),
        ("1.299,50", 1299.5),
        ("1,23,456.5", 123456.5),
        ("1'234’567", 1234567),
        ("1 234,5", 1234.5),
        *[
            (text, 12)
            for text in ("12kg", "12 m", "12 t", "12 beds", "12 per box", "12 THB", "12个")
        ],
        *[(text, 12) for text in ("$12 a month", "12元一斤", "12 шт", "12 Stück", "12kWh", "12°C")],
        *[(text, 1.25) for text in ("$1.250", "1.250 kg", "€1.25")],
        ("€1.250 million", 1.25e6),
        ("零下5", -5),
        *[(text, None) for text in ("NA", "", " ", "-", None)],
    ],
)
def test_numbers(run, text, number):
    assert run("parse_number", [{"price": text}]) == ([{"price": text, "amount": number}], [])


@pytest.mark.parametrize(
    "text",
    [
        *("$4Q", "80.00 DR", "1e999", "2 dozen", "R$ 5 mil", "10²", "1.2.3", "3-4", "free"),
        *("1.5w", "30W", "3.2 w", "10w+", "2kk", "1.5m", "2.5b", "₹10 L", "5 jt", "5 tỷ", "3 thou"),
        *("5 TEUR", "MSEK 5", "5 T€", "5 Mds €", "5 ألف", "5 लाख", "5к", "500 (in thousands)"),
        *("3万五", "两万5", "5多万", "8折", "2 and a half", "5 hundred and ten", "2π", "√2"),
        *("50¢", "50p", "12 cents", "<5", "≥ 5", "--5", "1.200 €", "Rp 50.000"),
        *("512B", "2 T", "10MM", "5 тис", "5 мільйонів", "50 копеек", "100.000đ", "1.200 eur"),
        *("up to 5", "Under $10", "at least 5 kg", "max. 5", "100+", "10k+ views", "5 or more"),
        *("18 years and over", "最多5个", "5元以上", "bis zu 5", ">= 5"),
    ],
)
def test_a_number_that_would_be_a_guess_is_set_aside(run, text):
    rows, [reason] = run("parse_number", [{"price": text}])

    assert not rows and text in reason


@pytest.mark.parametrize("mark, amount", [(".", 1.2), (",", 1200)])
def test_the_decimal_mark_settles_a_dot_in_money(run, mark, amount):
    assert run("parse_number", [{"price": "1.200 €"}], decimal_mark=mark)[0][0]["amount"] == amount


READERS = [
    ("parse_number", "price", "$5", 5, ["ask us", "1.5w", "10 to 20", True]),
    ("standardise_dates", "date", "5 May 2021", "2021-05-05", ["TBD", "May 2021", "2021-02-30"]),
]


@pytest.mark.parametrize("name, key, good, read, unreadable", READERS)
@pytest.mark.parametrize("in_place", [False, True])
def test_only_a_missing_value_becomes_null(run, name, key, good, read, unreadable, in_place):
    output_key = key if in_place else "out"
    given = [{key: value} for value in (good, *unreadable, "N/A", "", None)]
    rows, reasons = run(name, given, output_key=output_key)

    assert [row[output_key] for row in rows] == [read, None, None, None]
    assert all(repr(value) in reason for value, reason in zip(unreadable, reasons, strict=True))


@pytest.mark.parametrize("name, key, good, read, unreadable", READERS)
def test_null_can_be_chosen_for_what_cannot_be_read(run, name, key, good, read, unreadable):
    given = [{key: value} for value in (good, *unreadable)]
    rows, reasons = run(name, given, output_key="out", null_if_unreadable=True)

    assert ([row["out"] for row in rows], reasons) == ([read] + [None] * len(unreadable), [])


@pytest.mark.parametrize("text", ["300K", "300 K", "300°K"])
def test_a_value_may_name_the_unit_that_it_is_converted_from(run, text):
    assert run("convert_units", [{"value": text}], unit="K", to="C")[0][0]["converted"] == 26.85


@pytest.mark.parametrize(
    "name, key, good, bad",
    [
        *[
            ("parse_url", "url", "example.com/a", bad)
            for bad in ("ask us", "unknown", "ann@example.com", "tel:123", "http://[a", 5)
        ],
        ("split_address", "address", "北京市朝阳区", "10 Downing St, London SW1A 2AA"),
        ("split_name", "name", "Ann Lee", ["Ann Lee"]),
        ("split_field", "place", "Oslo, Norway", ["Oslo"]),
        ("extract_main_text", "html", "<p>Hi</p>", ["<p>Hi</p>"]),
        ("convert_units", "value", 5, 1e308),
    ],
)
def test_what_cannot_be_split_or_converted_is_set_aside(run, name, key, good, bad):
    rows, [reason] = run(name, [{key: good}, {key: bad}, {key: None}])

    assert [row[key] for row in rows] == [good, None] and repr(bad) in reason


def test_a_web_address_of_any_scheme_keeps_every_parameter(run):
    rows = [{"url": "git+ssh://a.test/x?tag=1&tag=2&q="}]
    [row], _ = run("parse_url", rows)

    assert (row["domain"], row["query"]) == ("a.test", {"tag": ["1", "2"], "q": ""})
    assert run("drop_by_domain", rows, domains=["a.test"]) == ([], [])


def test_a_range_reads_written_numbers_and_sets_the_rest_aside(run):
    values = ["2,400", "£45", 0.1, "9,000", "(3)", None, " ", "n/a", "room 12", True]
    rows, reasons = run("keep_in_range", [{"value": v} for v in values], minimum=0.1, maximum=3000)

    assert [row["value"] for row in rows] == values[:3]
    assert reasons == [f"{value!r} is not a number" for value in values[-3:]]


@pytest.mark.parametrize("name", ["top_rows", "keep_percentile", "summarise_numbers"])
def test_a_stream_stops_at_what_is_no_number(run, name):
    with pytest.raises(ValueError, match="In n, 'high' is not a number. Run parse_number"):
        run(name, [{"n": "$1,500"}, {"n": "NA"}, {"n": "high"}], input_key="n")


def test_written_numbers_are_summed_and_converted(run):
    rows = [{"value": "$1,500"}, {"value": "0.1"}, {"value": "NA"}]

    assert run("summarise_numbers", rows)[0][0]["sum"] == 1500.1
    assert run("convert_units", [{"value": "1,500"}], unit="m")[0][0]["converted"] == 1.5


@pytest.mark.parametrize("name", ["keep_by_length", "drop_shouting", "split_chunks"])
def test_what_is_no_text_is_not_judged_unread(run, name):
    assert run(name, [{"text": ["A LIST"]}, {"text": "x"}])[1] == ["['A LIST'] is not text"]


@pytest.mark.parametrize(
    "name",
    ["pick_fields", "drop_listed_words", "drop_boilerplate", "drop_by_domain", "drop_test_overlap"],
)
def test_an_operator_that_needs_your_list_asks_for_it(name):
    with pytest.raises(ValueError, match="give "):
        opwright.load(name)


@pytest.mark.parametrize(
    "value, day_first",
    [
        *[(text, False) for text in ("June 7,2019", "jun7,2019", "7Jun2019", "7th June,2019")],
        *[(text, False) for text in ("06072019", 20190607, 6072019, "6/7/19", "20190607T101500")],
        *[
            (text, True)
            for text in ("07062019", "070619", "20190607", "7.6.2019 10:15", "07-Jun-19")
        ],
        *[
            (text, True)
            for text in ("Fri, 2019/06/07", "10:15:00 2019-06-07", "(2019.6.7)", "2019 06 07")
        ],
        ("2019-06-07T10:15:00.5", True),
        ("07/Jun/2019:10:15:00 +0000", False),
        (1559902500, False),
        ("2019年6月7日 星期五", True),
        ("2019-06-06T22:30:00-04:00", False),
        ("Sat, 08 Jun 2019 01:00:00 +0200", False),
        ("June 6, 2019 8:00 PM PDT", False),
        ("2019-06-08 03:00 GMT+8", False),
        *[(f"2019-06-06 22:00{zone}", False) for zone in (" (PDT)", " GMT-5", ":00 -0700 PDT")],
        *[(text, False) for text in ("2019-06-06T22:00-05", "2019-06-06 22:00:00-05:00")],
        *[(text, False) for text in ("Jun-07-19", "June 7, 19", "2019-06-07T10", "6/7/19 1015")],
        ("Fri 07/06/2019", True),
        ("2019-06-08 03:00 Asia/Tokyo", False),
    ],
)
def test_dates(run, value, day_first):
    rows, reasons = run("standardise_dates", [{"date": value}], day_first=day_first)

    assert (reasons, [row["standard_date"] for row in rows]) == ([], ["2019-06-07"])


def test_a_time_with_a_zone_moves_to_the_chosen_one(run):
    rows = [{"date": "2019-06-07T23:00Z"}, {"date": "2019-06-07 23:00"}]
    made, _ = run("standardise_dates", rows, time_zone="Europe/Oslo", date_format="%d %H:%M")

    assert [row["standard_date"] for row in made] == ["08 01:00", "07 23:00"]
    with pytest.raises(ValueError, match="no time zone 'Oslo'"):
        opwright.load("standardise_dates", time_zone="Oslo")


@pytest.mark.parametrize(
    "text, day_first, cause",
    [
        ("19/06/2019", False, "set day_first=true"),
        ("19062019", False, "set day_first=true"),
        ("06/19/2019", True, "set day_first=false"),
        ("2019-02-30", False, "cannot be read"),
        *[
            (text, False, "a span of dates")
            for text in (
                *("2021-03-05/07", "2021-03-05/2021-03-07", "2021-03-05 - 07", "2021-03-05, 07"),
                *("05-07/03/2021", "20210305-07", "2021-03/05", "2021-03-05T10-30-00"),
            )
        ],
        *[
            (text, False, "no year")
            for text in ("March 5-7", "March 10/12", "10-12 March", "5 March 921")
        ],
        *[(f"2021-03-05 {hours}", False, "span of hours") for hours in ("22:00-23:00", "9am-11am")],
        ("3/5 10:00 2021", True, "lacks a year"),
        ("Fri 07/06/2019", False, "another weekday"),
        ("0001-01-01", False, "cannot be read"),
        ("201906", True, "a year and a month"),
        ("2019-06-07 10:00 IST", False, "time zone IST"),
    ],
)
def test_a_column_is_read_in_one_order_and_a_wrong_date_is_set_aside(run, text, day_first, cause):
    rows, [reason] = run("standardise_dates", [{"date": text}], day_first=day_first)

    assert not rows and cause in reason


@pytest.mark.parametrize(
    "name, first, last",
    [
        *[
            (n, "Morag", "Kerr")
            for n in ("Morag Kerr, MD, PhD", "Morag Kerr CPA", "Morag Kerr 3rd")
        ],
        *[
            (n, "Morag", "Kerr")
            for n in ("Rev. Dr. Morag Kerr", "Kerr, Ms Morag", "Kerr, Jr., Morag")
        ],
        ("sir ian kerr", "ian", "kerr"),
        ("Mary Ann Kerr", "Mary Ann", "Kerr"),
        ("Ana Dos Reis", "Ana", "Dos Reis"),
        ("Piet Ten Brink", "Piet", "Ten Brink"),
        ("LUC VAN DER MEER", "LUC", "VAN DER MEER"),
        ("Prince Kerr", "Prince", "Kerr"),
        ("Dr. Kerr", None, "Kerr"),
    ],
)
def test_names(run, name, first, last):
    [row], _ = run("split_name", [{"name": name}])

    assert (row["first_name"], row["last_name"]) == (first, last)


@pytest.mark.parametrize(
    "solution, answer",
    [
        ("The answer is (D) since the rest fail.", "D"),
        ("The answer is C. The rest fail.", "C"),
        ("The answer is Oslo. Anything else?", "Oslo"),
        ("The answer is J. R. Kerr.", "J. R. Kerr"),
        ("The answer is 1,250, which is even.", "1,250"),
        ("The answer is 14 (two weeks).", "14"),
        ("The answer is $5, so pay $5.", "$5"),
        ("The answer is $\\frac{1}{3}$ as we saw.", "\\frac{1}{3}"),
        ("The answer is 8 oars in the boat.", "8"),
        ("The right answer is option E, Oslo.", "E"),
        ("The answer is 2 - x.", "2 - x"),
        ("答案是 12，因为三乘四。", "12"),
        ("So \\boxed {9}", "9"),
        ("So $\\boxed 9$.", "9"),
        ("\\framebox{$9$}", "9"),
        ("\\boxed{\\{1, 2\\}}", "\\{1, 2\\}"),
        ("<think>\\boxed{8}? No.</think><ANSWER>\n9\n</ANSWER>", "9"),
        ("<answer>So it is \\boxed{9}.</answer>", "9"),
        ("<|begin_of_box|>9<|end_of_box|>", "9"),
        ("**Final Answer:** \\( y = 9 \\)", "y = 9"),
        ("The answer is\n\n\\begin{equation}\n9\n\\end{equation}", "9"),
        ("The answer is: $$9.$$ Done", "9"),
    ],
)
def test_final_answers(run, solution, answer):
    assert run("pull_answer", [{"solution": solution}])[0][0]["answer"] == answer


@pytest.mark.parametrize(
    "answer, reference, is_same",
    [
        *[(a, "0.5", True) for a in ("\\dfrac12", "$\\tfrac{2}{4}$", "½", "50\\%", "5e-1", "+.50")],
        *[
            (a, 4500, True)
            for a in ("4\\,500", "\\$4,\\!500", "4.5\\times10^{3}", "4500 \\text{ m}")
        ],
        *[(a, "b", True) for a in ("(B)", "**B**", "\\boxed{\\textbf{(B)}}", "B)", "\\(B\\).")],
        ("-1\\frac{1}{2}", "–1.5", True),
        ("x = 30^\\circ", "30 degrees", True),
        ("x + 2", "x+2", True),
        ("0.0000001", "0.0000002", False),
        ("9007199254740993", 9007199254740992, False),
        ("5 km", "5 cm", False),
        ("5 million", "5", False),
        ("2x", "2", False),
        ("not 7", "7", False),
        ("1 2", "12", False),
        ("(1, 2)", "[1, 2]", False),
        ("on", "no", False),
    ],
)
def test_answers_that_need_no_algebra(run, monkeypatch, answer, reference, is_same):
    rows = [{"answer": answer, "reference": reference}]
    if is_same:
        monkeypatch.setitem(sys.modules, "math_verify", None)

    assert run("keep_correct_answers", rows) == (rows * is_same, [])


def test_formulas_are_compared_by_their_value(run):
    pairs = [("\\sqrt{12}", "2\\sqrt3"), ("2^{5}", 32), ("1+y", "y+1"), ("\\sqrt{2}", "1.5")]
    rows = [{"answer": answer, "reference": reference} for answer, reference in pairs]

    assert run("keep_correct_answers", rows) == (rows[:3], [])


def test_without_the_extra_a_formula_is_set_aside_and_not_judged_wrong(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "math_verify", None)
    rows, [reason] = run("keep_correct_answers", [{"answer": "2^5", "reference": "32"}])

    assert not rows and "pip install 'opwright[math]'" in reason


@pytest.mark.parametrize(
    "name, first",
    [*[(name, None) for name in ("N/A", "NaN", "null", "-", "(unknown)", "TBD")], ("Nan", "Nan")],
)
def test_a_placeholder_is_no_name(run, name, first):
    assert run("split_name", [{"name": name}])[0][0]["first_name"] == first


@pytest.mark.parametrize("name", ["12345", "ann@example.com", "???"])
def test_a_name_of_another_kind_is_set_aside(run, name):
    assert run("split_name", [{"name": name}]) == ([], [f"{name!r} is not a name"])


def test_an_address_may_have_windows_line_ends(run):
    rows, _ = run("split_address", [{"address": "1 Main St,\r\nSalem, OR 97301"}])

    assert rows[0]["street"] == "1 Main St"


def test_localhost_needs_no_scheme(run):
    assert run("parse_url", [{"url": "localhost:8080/a"}])[0][0]["domain"] == "localhost"
