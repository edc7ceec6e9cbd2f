"""Which API, address and key a model gets. Nothing is sent to the addresses here: they are only chosen."""

import pytest

from remit import Model
from remit.core.settings import Settings
from remit.errors import InvalidInput
from remit.models.address import parse
from remit.models.failures import Failure
from remit.models.route import check_credentials, route_of

LOCAL, OWN = "http://127.0.0.1:1/v1", "http://127.0.0.1:2"
OPENAI = {"OPENAI_BASE_URL": LOCAL, "OPENAI_API_KEY": "o"}
ANTHROPIC = "https://api.anthropic.com/v1/messages"


@pytest.mark.parametrize(
    ("model", "env", "url", "key"),
    [
        ({}, OPENAI, f"{LOCAL}/chat/completions", "o"),
        ({}, {"OPENAI_BASE_URL": f"{LOCAL}/responses/"}, f"{LOCAL}/responses", ""),
        ({}, {"OPENAI_BASE_URL": f"{LOCAL}/messages", "ANTHROPIC_API_KEY": "a"}, f"{LOCAL}/messages", ""),
        ({}, OPENAI | {"REMIT_MODEL_API": " Responses"}, f"{LOCAL}/responses", "o"),
        ({"api": "chat"}, OPENAI | {"REMIT_MODEL_API": "responses"}, f"{LOCAL}/chat/completions", "o"),
        ({"base_url": f"{OWN}/responses?v=1"}, {"REMIT_MODEL_API": "chat"}, f"{OWN}/responses?v=1", ""),
        ({"base_url": OWN}, {"OPENAI_BASE_URL": f"{LOCAL}/responses"}, f"{OWN}/chat/completions", ""),
        ({"api": "anthropic"}, OPENAI | {"ANTHROPIC_API_KEY": "a"}, ANTHROPIC, "a"),
        ({"api": "anthropic"}, OPENAI | {"ANTHROPIC_BASE_URL": OWN}, f"{OWN}/v1/messages", ""),
        ({"api": "anthropic"}, OPENAI, f"{LOCAL}/messages", "o"),
        ({"api": "anthropic"}, {"OPENAI_API_KEY": "o"}, ANTHROPIC, ""),
        ({"api": "anthropic", "api_key": "own"}, OPENAI, ANTHROPIC, "own"),
        ({"api": "anthropic", "base_url": f"{OWN}/v1"}, OPENAI, f"{OWN}/v1/messages", ""),
    ],
)
def test_the_model_wins_over_the_settings_and_a_key_stays_with_its_provider(model, env, url, key):
    route = route_of(Model("m", **model), Settings.load(env))
    assert (route.address.of(route.api), route.api_key) == (url, key)


@pytest.mark.parametrize(
    ("model", "way_out"),
    [(Model("m", api="anthropic"), "Set ANTHROPIC_API_KEY"), (Model("claude-x"), "REMIT_MODEL_API=anthropic")],
)
def test_a_missing_key_is_named(model, way_out):
    with pytest.raises(Failure) as caught:
        check_credentials(model, route_of(model, Settings()))
    assert way_out in caught.value.way_out


def test_an_unknown_api_is_refused_with_the_choices():
    with pytest.raises(InvalidInput, match=r"REMIT_MODEL_API is 'gemini'.*chat, responses, anthropic"):
        Settings.load({"REMIT_MODEL_API": "gemini"})
    with pytest.raises(InvalidInput, match='or "anthropic"'):
        Model("m", api="messages")


@pytest.mark.parametrize(
    ("url", "azures_key_header", "runs_openai"),
    [
        ("https://eu.api.openai.com/v1", False, True),
        ("https://mine.openai.azure.com/openai/v1", True, True),
        ("https://mine.cognitiveservices.azure.com/openai/deployments/d?api-version=1", True, True),
        ("https://mine.azure-api.net/openai", True, True),
        ("https://mine.azure-api.net/llama/v1", True, False),
        ("https://mine.services.ai.azure.com/models", True, False),
        ("https://vllm.westeurope.cloudapp.azure.com/openai/v1", False, False),
        ("https://mine.eastus.inference.ml.azure.com/v1", False, False),
        ("https://mine.openai.azure.com.example/openai/v1", False, False),
    ],
)
def test_only_openais_service_on_azure_is_taken_for_openai(url, azures_key_header, runs_openai):
    assert (parse(url).azure, parse(url).runs_openai) == (azures_key_header, runs_openai)
