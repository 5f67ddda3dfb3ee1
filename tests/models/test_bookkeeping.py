"""litellm's pricing and logging are skipped only where nobody would see them."""

import sys
import threading
from types import SimpleNamespace

import pytest

from opwright.blocking import wait_for
from opwright.models import services, transport
from opwright.models.importing import load_litellm
from opwright.models.meter import Meter


def call(model):
    model.replies = ["fine"]
    parameters = services.addressed({"model": "gpt-4o", "api_base": model.url})
    messages = [{"role": "user", "content": "hello"}]
    asked = {**parameters, "messages": messages}
    return wait_for(transport.request(asked, "", "", Meter(), "")).body


def test_a_call_that_nobody_watches_is_not_priced_and_sends_nothing_more(model):
    if not hasattr(load_litellm().Logging, "response_cost_calculator"):
        pytest.skip("this litellm is too old to be spared its pricing")
    response = call(model)

    assert (response.choices[0].message.content, response.usage.total_tokens) == ("fine", 15)
    assert response._hidden_params["response_cost"] is None
    assert set(model.requests[0]) == {"model", "messages"}


@pytest.mark.parametrize("change", ["moved", "reshaped"])
def test_a_litellm_whose_insides_changed_is_only_slower(model, monkeypatch, change):
    rules = SimpleNamespace(Rules=lambda required: None) if change == "reshaped" else None
    call(model)
    monkeypatch.setitem(sys.modules, "litellm.litellm_core_utils.rules", rules)

    assert call(model)._hidden_params["response_cost"] > 0
    assert set(model.requests[1]) == {"model", "messages"}


@pytest.mark.parametrize("setting", ["success_callback", "callbacks"])
def test_a_hosts_callback_hears_of_the_call_and_its_cost(model, monkeypatch, setting):
    litellm, costs, heard = load_litellm(), [], threading.Event()

    async def callback(details, response, started, ended):
        costs.append(details["response_cost"])
        heard.set()

    # litellm copies a callback into its other lists
    for name, value in list(vars(litellm).items()):
        if name.endswith(("_callback", "callbacks")) and isinstance(value, list):
            monkeypatch.setattr(litellm, name, [])
    monkeypatch.setattr(litellm, setting, [callback])
    call(model)

    assert heard.wait(10) and costs[0] > 0
