import subprocess
import sys
import time

import pytest

from research_fn.errors import BadInput
from tests.fakes.http import Response, StandIn
from tests.fakes.model import FakeModel, refusal
from tests.llm.prompts import MODEL, PLENTY, asking


def names(team):
    return team.explorer.name, team.writer.name


def test_openai_gets_a_cheap_explorer_and_a_stronger_writer(models_with):
    team = models_with(openai_api_key="key").team()
    assert names(team) == ("gpt-5.4-mini", "gpt-5.4")
    assert 0 < team.explorer.price.cached_input < team.explorer.price.input < team.writer.price.input


def test_naming_one_model_sets_both_unless_the_writer_has_its_own(models_with):
    assert names(models_with(openai_api_key="key", model="a").team()) == ("a", "a")
    assert names(models_with(openai_api_key="key", model="a", writer_model="w").team("b")) == ("b", "w")


def test_no_endpoint_means_a_digest_whatever_other_keys_lie_around(models_with):
    assert models_with(model="gpt-5.4", anthropic_api_key="key", hf_token="key").team() is None


@pytest.mark.parametrize(
    ("settings", "model", "named"),
    [
        ({}, "gpt-5.4", "OPENAI_API_KEY"),
        ({"provider": "anthropic"}, None, "ANTHROPIC_API_KEY"),
        ({"openai_api_key": "key"}, " ", "empty"),
        ({"openai_api_key": "key", "writer_base_url": "http://127.0.0.1:9"}, None, "RESEARCH_WRITER_MODEL"),
    ],
)
def test_half_a_configuration_is_bad_input(settings, model, named, models_with):
    with pytest.raises(BadInput, match=named):
        models_with(**settings).team(model)


@pytest.mark.parametrize(
    ("port", "model", "priced"), [(9, "gpt-5.4", True), (9, "my-tune", False), (11434, "deepseek-r1", False)]
)
def test_a_compatible_server_is_priced_by_the_models_name(port, model, priced, models_with):
    team = models_with(openai_base_url=f"http://127.0.0.1:{port}/v1").team(model)
    assert (team.explorer.price is not None) == priced


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({}, "OPENAI_API_KEY"),
        ({"provider": "huggingface"}, "HF_TOKEN"),
        ({"openai_api_key": "“pasted”"}, "OPENAI_API_KEY"),
    ],
)
async def test_a_run_whose_endpoint_is_gone_or_unusable_is_blocked(settings, named, models_with):
    reply = await models_with(**settings).complete(MODEL, asking(), PLENTY)
    assert reply.outcome == "blocked" and named in reply.problem


async def test_the_writers_endpoint_never_gets_the_main_key(server, models_with):
    with FakeModel() as other:
        models = models_with(
            openai_url=server.base_url,
            openai_api_key="main-key",
            writer_base_url=other.base_url,
            writer_model="w",
        )
        team = models.team()
        await models.complete(team.explorer, asking(), PLENTY)
        await models.complete(team.writer, asking(), PLENTY)
    assert server.requests[0].headers["authorization"] == "Bearer main-key"
    assert "max_completion_tokens" in server.calls[0]
    assert other.calls[0]["model"] == "w" and "main-key" not in str(other.requests[0].headers)


async def test_anthropic_gets_its_key_and_workspace(server, models_with):
    models = models_with(
        provider="anthropic", anthropic_url=server.base_url, anthropic_api_key="k", anthropic_workspace_id="w"
    )
    assert (await models.complete(models.team().writer, asking(), PLENTY)).usage.cost_usd > 0
    headers = server.requests[0].headers
    assert (headers["authorization"], headers["anthropic-workspace-id"]) == ("Bearer k", "w")


@pytest.mark.parametrize("path", ["", "/openai/v1/", "/openai/deployments/d/chat/completions?api-version=1"])
async def test_azure_is_asked_for_the_deployment_with_its_key(path, server, models_with):
    models = models_with(
        azure_openai_endpoint=server.url + path, azure_openai_api_key="key", azure_openai_deployment="mine"
    )
    await models.complete(models.team().writer, asking(), PLENTY)
    [request] = server.requests
    assert (request.path, request.headers["api-key"]) == ("/openai/v1/chat/completions", "key")
    assert request.json["model"] == "mine"


async def test_azure_without_a_key_signs_in_with_entra_id(server, models_with, monkeypatch):
    identity = pytest.importorskip("azure.identity")
    from azure.core.credentials import AccessToken

    class SyntheticCredential:
        signed_in = False

        def get_token(self, *scopes, **options):
            if not self.signed_in:
                raise identity.CredentialUnavailableError("Nobody is signed in.")
            return AccessToken("token", int(time.time()) + 3600)

    monkeypatch.setattr(identity, "DefaultAzureCredential", SyntheticCredential)
    models = models_with(azure_openai_endpoint=server.url)
    reply = await models.complete(MODEL, asking(), PLENTY)
    assert reply.outcome == "blocked" and "az login" in reply.problem

    SyntheticCredential.signed_in = True
    await models.complete(MODEL, asking(), PLENTY)
    assert server.requests[0].headers["authorization"] == "Bearer token"


async def states(models):
    return {check.name: check.state for check in await models.diagnose()}


async def test_doctor_passes_a_model_that_honours_tools_and_schemas(server, models):
    server.structured["Search"] = lambda body: {"query": "graph networks"}
    assert await states(models) == dict.fromkeys(
        ["model", "model tools", "model schemas", "writer model"], "ok"
    )
    assert server.billed < 1000


async def test_doctor_warns_of_a_model_that_ignores_them(server, models):
    server.script = lambda body: "Graph networks are interesting."
    found = await states(models)
    assert (found["model"], found["model tools"], found["model schemas"]) == ("ok", "warning", "warning")


async def test_doctor_fails_a_bad_key_and_skips_a_digest(server, models, models_with):
    server.script = lambda body: refusal(401, "No.")
    assert (await states(models))["model"] == "failed"
    assert await states(models_with()) == {"model": "skipped"}


@pytest.mark.parametrize("tracing", [True, False])
async def test_spans_are_exported_only_when_asked_for_and_hold_no_prompt(
    tracing, server, models_with, monkeypatch
):
    pytest.importorskip("opentelemetry.exporter.otlp.proto.http")
    with StandIn() as collector:
        collector.intercept = lambda request: Response()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        models = models_with(openai_base_url=server.base_url, tracing=tracing)
        await models.complete(MODEL, asking(), PLENTY)
        await models.aclose()
    sent = b"".join(request.body for request in collector.requests)
    assert (b"chat test-model" in sent, b"gen_ai.usage.input_tokens" in sent) == (tracing, tracing)
    assert b"sparse attention" not in sent


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, research_fn.llm; print({'openai', 'genai_prices', 'opentelemetry'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
