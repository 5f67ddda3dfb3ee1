"""A loaded operator takes the rows of other libraries, and refuses their batches."""

from collections import UserDict
from types import MappingProxyType

import datasets
import pandas as pd
import pytest

import opwright
from opwright.errors import InputError

PATH = "messages[].content"
ROW = {"messages": [{"role": "user", "content": "Ask jo@example.org"}], "text": "<b>a</b>"}
MASKED = ROW | {"messages": [{"role": "user", "content": "Ask [EMAIL]"}]}
DATASETS = {
    "plain": lambda: datasets.Dataset.from_list([ROW, ROW]),
    "streamed": lambda: datasets.Dataset.from_list([ROW, ROW]).to_iterable_dataset(),
    "numpy": lambda: datasets.Dataset.from_list([ROW, ROW]).with_format("numpy"),
}


@pytest.fixture(params=DATASETS)
def dataset(request):
    return DATASETS[request.param]()


def test_a_dataset_is_mapped_at_a_path(dataset):
    masked = dataset.map(opwright.load("mask_contacts", input_key=PATH).map)

    assert list(masked.with_format(None)) == [MASKED, MASKED]


@pytest.mark.parametrize(("word", "count"), [("ask", 0), ("tell", 2)])
def test_a_dataset_is_filtered_at_a_path(dataset, word, count):
    operator = opwright.load("drop_listed_words", input_key=PATH, words=[word])

    assert len(list(dataset.filter(operator.keep))) == count


def test_a_map_deletes_a_dataset_s_field():
    picked = DATASETS["plain"]().map(opwright.load("pick_fields", keys=["text"]).map)

    assert picked.column_names == ["text"]


@pytest.mark.parametrize(("name", "key"), [("strip_html", "text"), ("mask_contacts", PATH)])
def test_a_batch_is_refused_with_the_remedy(dataset, name, key):
    with pytest.raises(InputError, match="Leave out batched=True"):
        list(dataset.map(opwright.load(name, input_key=key).map, batched=True))


def test_a_filter_refuses_a_batch(dataset):
    with pytest.raises(InputError, match="Leave out batched=True"):
        list(dataset.filter(opwright.load("keep_by_length").keep, batched=True))


def test_a_row_of_lists_is_no_batch():
    chat, rows = {"messages": ROW["messages"]}, [{"text": ["<b>a</b>"]}, {"text": "b"}]

    assert opwright.load("mask_contacts", input_key=PATH).map(chat) == {
        "messages": MASKED["messages"]
    }
    assert list(opwright.load("strip_html")(rows)) == rows


@pytest.mark.parametrize("kind", [UserDict, MappingProxyType, pd.Series])
def test_any_mapping_is_a_row(kind):
    mask = opwright.load("mask_contacts", input_key=PATH)
    dedup = opwright.load("dedup_exact", input_key=PATH)

    assert mask.map(kind(ROW)) == MASKED
    assert list(mask([kind(ROW)])) == [MASKED]
    assert list(dedup.transform([kind(ROW), kind(ROW)])) == [ROW]
