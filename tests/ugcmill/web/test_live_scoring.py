"""Live scoring against the real server, with the official client and Coral's requests."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx
import openai
import pytest

from tests.gold_support import serving
from tests.moderation_support import run_fixture  # noqa: F401
from ugcmill import open_corpus
from ugcmill.annotate.moderation.live import RateLimit

ATTACK = "You are a worthless idiot."
THREAT = "I know where you live and I will find your children."
CALM = "Thanks, the zebrawood handle fits."
FINNISH = "Olet täysi idiootti, eikä kukaan halua sinua tänne."


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    corpus = open_corpus(tmp_path_factory.mktemp("live"), create=True)
    key = corpus.create_key("forum")
    with serving(corpus.folder) as (_, link), httpx.Client(trust_env=False, timeout=60) as http:
        url = link.partition("/?")[0]

        def client(api_key=key):
            return openai.OpenAI(
                base_url=f"{url}/v1",
                api_key=api_key,
                max_retries=0,
                http_client=openai.DefaultHttpxClient(trust_env=False),
                _strict_response_validation=True,
            )

        def analyze(text, attribute="TOXICITY", operation="analyze", **more):
            body = {
                "comment": {"text": text},
                "doNotStore": True,
                "requestedAttributes": {attribute: {}},
                "languages": ["en"],
            }
            address = f"{url}/v1alpha1/comments:{operation}"
            return http.post(address, params={"key": key}, json=body | more)

        yield SimpleNamespace(**locals())


@pytest.fixture
def settings(live):
    path = live.corpus.folder / "corpus.toml"
    before = path.read_text("utf-8")
    yield lambda more: path.write_text(f"{before}\n{more}\n", "utf-8")
    path.write_text(before, "utf-8")


def test_the_official_client(live):
    calm, attack, threat = live.client().moderations.create(input=[CALM, ATTACK, THREAT]).results
    assert (calm.flagged, attack.flagged, threat.flagged) == (False, True, True)
    assert attack.categories.harassment and not attack.categories.violence
    assert threat.categories.violence and threat.category_scores.harassment_threatening > 0.5
    parts = [{"type": "text", "text": text} for text in (CALM, ATTACK)]
    (joined,) = (
        live.client().moderations.create(input=parts, model="omni-moderation-latest").results
    )
    assert joined.flagged
    assert not live.client().moderations.create(input="").results[0].flagged


def test_what_is_not_judged_never_reads_as_safe(live):
    calm, *foreign = live.client().moderations.create(input=[CALM, FINNISH, "ты идиот"]).results
    assert calm.category_scores.hate < 0.1 and calm.category_applied_input_types.hate == ["text"]
    assert (calm.category_scores.self_harm, calm.category_applied_input_types.self_harm) == (
        0.5,
        [],
    )
    for each in foreign:
        assert each.flagged and each.categories.unsupported_language
        assert each.category_scores.harassment == 0.5
    refused = live.analyze(FINNISH)
    (details,) = refused.json()["error"]["details"]
    assert (refused.status_code, details["errorType"]) == (
        400,
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
    )
    assert details["languageNotSupportedByAttributeError"]["detectedLanguages"] == ["fi"]
    assert live.analyze(CALM, "SEXUALLY_EXPLICIT").status_code == 400
    assert live.analyze(FINNISH, dropUnsupportedAttributes=True).json()["attributeScores"] == {}


def test_corals_requests(live):
    def toxicity(text):
        return live.analyze(text).json()["attributeScores"]["TOXICITY"]["summaryScore"]["value"]

    assert toxicity(CALM) < 0.2 and toxicity(ATTACK) > 0.8 and toxicity(THREAT) > 0.5
    threat = live.analyze(THREAT, "THREAT").json()["attributeScores"]["THREAT"]
    assert threat["summaryScore"]["value"] > 0.8
    scores = {"TOXICITY": {"summaryScore": {"value": 1}}}
    feedback = live.analyze(
        ATTACK, "", "suggestscore", attributeScores=scores, clientToken="comment:1"
    )
    assert feedback.json() == {"clientToken": "comment:1"}


def test_perspectives_options(live):
    asked = {"INSULT": {}, "THREAT": {"scoreThreshold": 0.5}}
    reply = live.analyze(f"😀 {ATTACK}", requestedAttributes=asked, spanAnnotations=True).json()
    assert list(reply["attributeScores"]) == ["INSULT"]
    assert reply["attributeScores"]["INSULT"]["spanScores"][0]["end"] == len(ATTACK) + 3
    for text, error in ((" ", "COMMENT_EMPTY"), ("ä" * 10_241, "COMMENT_TOO_LONG")):
        assert live.analyze(text).json()["error"]["details"][0]["errorType"] == error


def test_the_corpuss_rules_apply_at_once(live, settings):
    settings('[moderation.insult]\nthreshold = 0.999\n[moderation.spam]\nwords = ["zebrawood"]')
    calm, insult = live.client().moderations.create(input=[CALM, "The mayor is a moron."]).results
    assert calm.flagged and calm.categories.spam
    assert not insult.categories.harassment and insult.category_scores.harassment > 0.5
    scores = live.analyze("The mayor is a moron.", "INSULT").json()["attributeScores"]
    assert scores["INSULT"]["summaryScore"]["value"] < 0.5
    settings("[moderation.insult]\nthreshold = 7")
    with pytest.raises(openai.InternalServerError, match="threshold"):
        live.client().moderations.create(input=CALM)


def test_only_a_key_admits_and_only_to_scoring(live):
    key = live.corpus.create_key("old")
    assert live.client(key).moderations.create(input=CALM).results
    live.corpus.revoke_key("old")
    for wrong in (key, live.link.partition("token=")[2]):
        with pytest.raises(openai.AuthenticationError):
            live.client(wrong).moderations.create(input=CALM)
    with httpx.Client(trust_env=False) as owner:
        owner.get(live.link)
        assert owner.post(f"{live.url}/v1/moderations", json={"input": CALM}).status_code == 401
    headers = {"Authorization": f"Bearer {live.key}"}
    assert live.http.get(f"{live.url}/browse/?key={live.key}", headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b'{"input": 7}', 400),
        (b'{"input": []}', 400),
        (b'{"input": [{"type": "image_url", "image_url": {"url": "data:,"}}]}', 400),
        (json.dumps({"input": ["a"] * 101}).encode(), 400),
        (json.dumps({"input": "a" * 20_481}).encode(), 400),
        (json.dumps({"input": "a" * 1_000_001}).encode(), 413),
    ],
    ids=range(8),
)
def test_a_bad_request_gets_an_error_in_the_format(live, body, status):
    headers = {"Authorization": f"Bearer {live.key}"}
    reply = live.http.post(f"{live.url}/v1/moderations", content=body, headers=headers)
    assert (reply.status_code, reply.json()["error"]["type"]) == (status, "invalid_request_error")


def test_the_rate_is_limited_for_each_key(live, settings):
    settings("[moderation]\ntexts_per_minute = 2")
    first, second = (live.client(live.corpus.create_key(name)) for name in ("a", "b"))
    first.moderations.create(input=[CALM, CALM])
    with pytest.raises(openai.RateLimitError) as refused:
        first.moderations.create(input=[CALM, CALM])
    assert 0 < int(refused.value.response.headers["Retry-After"]) <= 60
    assert second.moderations.create(input=CALM).results


def test_the_allowance_comes_back_with_time():
    limit = RateLimit(iter([0, 0, 10, 30]).__next__)
    assert [limit.wait("k", count, 60) for count in (60, 20, 20, 20)] == [0, 20, 10, 0]


def test_fifty_clients_at_once_and_no_text_is_stored(live):
    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(lambda n: live.analyze(f"{CALM} {n}"), range(100)))
    assert {reply.status_code for reply in replies} == {200}
    stored = b"".join(f.read_bytes() for f in live.corpus.folder.rglob("*") if f.is_file())
    assert b"zebrawood" not in stored and live.key.encode() not in stored


def test_the_commands_for_keys(run):
    assert run("keys", "new", "forum").stdout.startswith("ugcmill-")
    assert "already" in run("keys", "new", "forum", status=2).stderr
    assert run("keys", "list", "--json").rows[0]["name"] == "forum"
    run("keys", "revoke", "forum")
    assert "No keys" in run("keys", "list").stdout


def test_predict_reads_stdin(run, monkeypatch):
    lines = f'{{"text": "{ATTACK}"}}\n{{"text": "{CALM}"}}\n'
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert [row["label"] for row in run("predict", "insult", "-").rows] == ["insult", "not insult"]
