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
        ("$2b", 2e9),
        ("$1.5T", 1.5e12),
        ("₹2 crore", 2e7),
        ("5 hundred thousand", 5e5),
        ("-2,5e-3", -0.0025),
        ("1.299,50", 1299.5),
        ("1,23,456.5", 123456.5),
        ("1'234’567", 1234567),
        ("1 234,5", 1234.5),
        *[(text, None) for text in ("10²", "1.2.3", "3-4", "free", "NA")],
    ],
)
def test_numbers(run, text, number):
    assert run("parse_number", [{"price": text}]) == ([{"price": text, "amount": number}], [])


@pytest.mark.parametrize("text", ["$4Q", "80.00 DR", "1e999", "2 dozen", "R$ 5 mil"])
def test_a_number_that_would_be_a_guess_is_set_aside(run, text):
    rows, [reason] = run("parse_number", [{"price": text}])

    assert not rows and text in reason


@pytest.mark.parametrize("name, key", [("parse_number", "price"), ("standardise_dates", "date")])
def test_null_never_replaces_the_only_copy_of_a_value(run, name, key):
    rows, [reason] = run(name, [{key: "ask us"}, {key: "N/A"}], output_key=key)

    assert rows == [{key: None}] and "ask us" in reason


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
