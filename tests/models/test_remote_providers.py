"""Hosted providers, in mocks that answer as their documentation and error reports show."""

import itertools
import json

import pytest

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.remote import RemoteModel
from candor.models.remote.endpoint import Endpoint
from mock_endpoint import Answer, MockEndpoint, batch, branch, delta, error, usage

KEY = "sk-canary/0123456789"
DEPLOYMENT = "/openai/deployments/v2-coder"
QUOTA = "You exceeded your current quota, please check your plan and billing details."


def remote(server, path="/v1", **settings):
    endpoint = server.url.removesuffix("/v1") + path
    return RemoteModel(Settings(**{"endpoint": endpoint, "model": "m", "api_key": KEY, **settings}))


def draw(model, count=1):
    return list(model.draw(batch(branch(count=count)), ProgressMonitor()))


def failure_of(answer, path="/v1"):
    with MockEndpoint(respond=lambda _: answer) as server, pytest.raises(ModelError) as failure:
        draw(remote(server, path))
    return str(failure.value)


def google(status, message, *details):
    return Answer([{"error": {"code": status, "message": message, "details": details}}], status)


def google_quota(name):
    return google(429, QUOTA, {"violations": [{"quotaId": name}]}, {"retryDelay": "0s"})


def relayed(status, raw):
    return error(status, "Provider returned error", code=status, metadata={"raw": raw})


def gemini(thinking, n_refusal="Only one candidate can be specified", reports=True, samples=True):
    numbers = itertools.count()

    def route(request):
        if request.path == "/v1beta/openai/models":
            return Answer({"data": [{"id": "models/m"}]})
        assert request.path == "/v1beta/openai/chat/completions"
        if unknown := sorted(request.body.keys() & {"top_k", "min_p", "seed", "logprobs"}):
            lines = (f'Unknown name "{name}": Cannot find field.' for name in unknown)
            return google(400, "\n".join(lines))
        if "n" in request.body:
            return google(400, n_refusal)
        thought = min(thinking(request), request.body["max_tokens"])
        if thought == request.body["max_tokens"]:
            chunk, shown = delta(finish="length"), 0
        else:
            chunk, shown = delta(f"pass # {next(numbers) * samples}", finish="stop"), 3
        counts = usage(shown, total_tokens=10 + shown + thought)["usage"]
        return [chunk | {"usage": counts if reports else None}]

    return MockEndpoint(route=route)


@pytest.mark.parametrize(
    "n_refusal",
    [
        "Only one candidate can be specified",
        "Multiple candidates is not enabled for this model",
        "Unable to submit request because candidateCount must be 1",
    ],
)
def test_gemini_fills_every_row(n_refusal):
    with gemini(lambda _: 0, n_refusal) as server:
        model = remote(server, "/v1beta/openai/")
        assert model.describe(ProgressMonitor()).startswith("models/m at ")
        assert [sample.cost for sample in draw(model, 3)] == [3, 3, 3]


@pytest.mark.parametrize("reports", [True, False])
def test_gemini_gets_room_to_think_unseen(reports):
    with gemini(lambda _: 5000, reports=reports) as server:
        model = remote(server, "/v1beta/openai")
        samples = draw(model, 3) + draw(model)
    assert all(sample.text.startswith("pass") and not sample.cut_off for sample in samples)
    assert samples[-1].cost == (5003 if reports else 3)


def test_unseen_thinking_does_not_pass_for_variety():
    with (
        gemini(lambda request: 0 if request.message == "code" else 100, samples=False) as server,
        pytest.raises(ModelError, match="same reply whatever the seed"),
    ):
        draw(remote(server, "/v1beta/openai"), 3)


@pytest.mark.parametrize(
    "refusal",
    [error(401, "Invalid bearer token"), error(400, "anthropic-version: header is required")],
)
@pytest.mark.parametrize("alias", ["claude-x", "claude-x-latest", "claude-x-20250101"])
def test_anthropics_listing(refusal, alias):
    def route(request):
        if request.headers.get("x-api-key") != KEY or "anthropic-version" not in request.headers:
            return refusal
        names = [f"other-{number}" for number in range(20)] + ["claude-x-20250101"]
        limit = int(request.path.partition("limit=")[2] or 20)
        return Answer({"data": [{"id": name} for name in names[:limit]]})

    with MockEndpoint(route=route) as server:
        assert (
            remote(server, model=alias)
            .describe(ProgressMonitor())
            .startswith("claude-x-20250101 at ")
        )


def test_anthropic_takes_one_choice_and_keeps_the_temperature():
    def respond(request):
        if "n" in request.body:
            return error(400, "n: Input should be less than or equal to 1")
        if "top_p" in request.body:
            return error(400, "`temperature` and `top_p` cannot both be specified for this model.")
        return None

    with MockEndpoint(respond=respond) as server:
        assert len(draw(remote(server), 2)) == 2
    assert server.requests[-1].body["temperature"] == 0.8


def azure(seen):
    def route(request):
        seen.append(request)
        if not request.path.startswith(f"{DEPLOYMENT}/chat/completions?api-version="):
            return error(404, "The API deployment for this resource does not exist.")
        filtered = {"choices": [{"index": 0, "content_filter_results": {}}], "usage": None}
        return [
            {"choices": [], "prompt_filter_results": []},
            delta("pass", finish="stop"),
            filtered,
        ]

    return MockEndpoint(route=route)


@pytest.mark.parametrize(
    ("rest", "version"),
    [
        ("/chat/completions?api-version=2025-01-01-preview", "2025-01-01-preview"),
        ("/?api-version=2024-06-01", "2024-06-01"),
        ("", "2024-10-21"),
    ],
)
def test_an_azure_deployment(rest, version):
    seen = []
    with azure(seen) as server:
        model = remote(server, DEPLOYMENT + rest, model="auto")
        assert [sample.text for sample in draw(model)] == ["pass"]
        assert model.describe(ProgressMonitor()).startswith("v2-coder at ")
    assert {request.path.partition("?")[2] for request in seen} == {f"api-version={version}"}
    assert [request.headers["api-key"] for request in seen] == [KEY, KEY]
    assert not any("authorization" in request.headers for request in seen)


def test_an_entra_token_goes_as_a_bearers():
    seen = []
    with azure(seen) as server:
        draw(remote(server, DEPLOYMENT, api_key="eyJa.b.c"))
    assert seen[0].headers["authorization"] == "Bearer eyJa.b.c"
    assert "api-key" not in seen[0].headers


def test_describe_notices_a_missing_deployment():
    with azure([]) as server, pytest.raises(ModelError, match="does not exist"):
        remote(server, "/openai/deployments/typo").describe(ProgressMonitor())


@pytest.mark.parametrize("path", ["", "/", "/openai", "/openai/v1/"])
def test_an_azure_resource_means_its_v1_path(path):
    host = "https://team.openai.azure.com"
    assert Endpoint(Settings(endpoint=host + path)).base == f"{host}/openai/v1"


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (relayed(400, "No such region"), "(HTTP 400): Provider returned error: No such region."),
        (relayed(400, '{"error": {"message": "No such region"}}'), "error: No such region."),
        (relayed(400, {"message": "prompt is too long"}), "Lower context_tokens"),
        ([delta("def"), relayed(429, "Slow down").body], "is busy (HTTP 429)"),
        (google(404, "No such model"), "(HTTP 404): No such model."),
        (Answer(google(500, "Internal").body), "failed (HTTP 500): Internal."),
        (google(400, "Please pass a valid API key"), "did not accept the API key"),
    ],
)
def test_the_cause_is_found_wherever_it_is_put(answer, said):
    assert said in failure_of(answer)


def test_a_relayed_refusal_of_a_parameter_is_learned():
    refusal = relayed(400, json.dumps({"error": {"message": "Unsupported.", "param": "seed"}}))
    with MockEndpoint(respond=lambda r: refusal if "seed" in r.body else None) as server:
        assert len(draw(remote(server))) == 1


@pytest.mark.parametrize(
    "answer",
    [
        error(429, QUOTA, code="insufficient_quota"),
        google_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
        error(400, "Your credit balance is too low to access the Anthropic API."),
        error(400, "You have reached your specified API usage limits."),
        error(429, "Limited", details={"error_code": "enforced_spend_limit_reached"}),
        error(402, "This request requires more credits, or fewer max_tokens."),
        error(403, "Key limit exceeded"),
        error(429, "Rate limit exceeded: free-models-per-day"),
        relayed(429, json.dumps({"error": {"message": QUOTA, "code": "insufficient_quota"}})),
        [error(402, "Insufficient credits", code=402).body],
    ],
)
def test_an_exhausted_quota_is_reported_at_once_and_the_next_request_works(answer):
    answers = iter([answer, None])
    with MockEndpoint(respond=lambda _: next(answers)) as server:
        model = remote(server)
        with pytest.raises(ModelError, match=r"no credit or quota left.*Add credit or wait"):
            draw(model)
        assert [sample.text for sample in draw(model)] == ["pass"]
    first, second = server.requests
    assert first.body == second.body


@pytest.mark.parametrize(
    "answer",
    [
        google_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"),
        error(529, "Overloaded", {"Retry-After": "0"}),
        error(402, "In-flight budget reached", {"Retry-After": "0"}),
    ],
)
def test_a_passing_limit_is_waited_out(answer):
    answers, progress = iter([answer, None]), []
    with MockEndpoint(respond=lambda _: next(answers)) as server:
        assert len(list(remote(server).draw(batch(), ProgressMonitor(progress.append)))) == 1
    assert progress == ["The server is busy; trying again in 0 s"]


@pytest.mark.parametrize(
    "answer",
    [
        google(403, f"Consumer 'api_key:{KEY}' has been suspended."),
        relayed(400, json.dumps({"message": KEY}).replace("/", r"\/")),
        relayed(400, json.dumps({"message": KEY}).replace("/", r"\/")[:-1]),
        relayed(400, f"Incorrect API key provided: {KEY[:9]}****6789"),
        error(404, "Cannot POST /v1/chat/completions?code=canary%2Btoken"),
    ],
)
def test_no_form_of_error_shows_a_secret(answer):
    assert "canary" not in failure_of(answer, "/v1?code=canary%2Btoken")


@pytest.mark.parametrize("path", ["/v1", DEPLOYMENT])
def test_no_header_follows_a_redirect(path):
    reached = []

    def route(request):
        if "authorization" in request.headers:
            return error(401, "Invalid bearer token")
        return Answer(b"", 307, {"Location": f"{other.url}/models"})

    with (
        MockEndpoint(route=reached.append) as other,
        MockEndpoint(route=route) as server,
        pytest.raises(ModelError, match="redirects"),
    ):
        remote(server, path).describe(ProgressMonitor())
    assert reached == []
