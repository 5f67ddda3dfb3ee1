"""Right operators that look like wrong ones."""

from tests.checking.cases import assert_verdict, case, cases, ex, m, x

SCORES = {"Never": 1, "Sometimes": 2, "Often": 3}
ANSWERS = [{"answer": answer} for answer in [*SCORES] * 4]
SCORED = [ex({"answer": answer}, {"score": score}) for answer, score in SCORES.items()]
TABLE = m(f'return {{"score": {SCORES}.get(row.get("answer"))}}')
IFS = m(
    "".join(
        f'if row.get("answer") == "{a}":\n    return {{"score": {n}}}\n' for a, n in SCORES.items()
    )
    + 'return {"score": None}'
)
TO_SCORE = "Turn the survey's answer into a score."

ORDERS = [
    {"order_id": n, "customer": "Al", "city": "Rome", "items": [{"sku": f"a{n}", "qty": n}]}
    for n in range(4)
]
LINES = x(
    'for item in row.get("items") or []:\n    yield {"order_id": row.get("order_id"), "sku": item["sku"], "qty": item["qty"]}'
)
LINE = ex(
    {"order_id": 1, "items": [{"sku": "a", "qty": 2}]}, [{"order_id": 1, "sku": "a", "qty": 2}]
)

# fmt: off
RIGHT = [
    case("every answer is an example", TABLE, "verified", warns="", target=TO_SCORE, data=ANSWERS, examples=SCORED),
    case("and one row is no answer", TABLE, "verified", warns="", target=TO_SCORE, data=[*ANSWERS, {"answer": "?"}], examples=SCORED),
    case("table beyond its examples", TABLE, "verified", warns="", target=TO_SCORE, data=ANSWERS[:2], examples=SCORED[:2]),
    case("ifs beyond their examples", IFS, "verified", warns="", target=TO_SCORE, data=ANSWERS[:2], examples=SCORED[:2]),
    case("three fields", LINES, "ran", warns="", target="One row per item, with order_id, sku and qty.", data=ORDERS),
    case("three fields, and an example", LINES, "verified", warns="", target='Give "order_id", "sku" and "qty" for each of the "items".', data=ORDERS, examples=[LINE]),
    case("three fields, in words", LINES, "ran", warns="", target="Flatten each customer's orders into rows of order id, SKU and qty.", data=ORDERS),
    case("three fields, and only those", LINES, "ran", warns="", target='For each "customer", split the items into rows with just "order_id", "sku" and "qty".', data=ORDERS),
]
STILL_TOLD = [
    case("a fourth in the list", LINES, "inconclusive", 'loses ["city"]', target="Rows of order_id, sku, qty and the city.", data=ORDERS),
    case("a fourth to keep", LINES, "inconclusive", 'loses ["city"]', target="Rows of order_id, sku and qty. Keep the city too.", data=ORDERS),
]
# fmt: on


@cases(RIGHT + STILL_TOLD)
def test_verdict(source, verdict, says, warns, data, asked):
    assert_verdict(source, verdict, says, warns, data, asked)
