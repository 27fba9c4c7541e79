import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.classify.features import encoder as encoding
from ugcmill.classify.features import encoder_files as files
from ugcmill.classify.features.clauses import clause_spans
from ugcmill.classify.model_file import load_model, shipped_names
from ugcmill.core.settings import Settings


@pytest.mark.parametrize(
    "clauses",
    [
        ["The screen is lovely", "but the battery dies."],
        ["The food was good", "and the wifi was slow.", "Never again! 😡"],
        ["Well, I had tea, toast and the eggs."],
        ["Der Bildschirm ist schön,", "aber der Akku stirbt."],
        ["画面はきれいですが、", "電池がすぐ切れます。"],
    ],
)
def test_a_text_is_cut_where_its_point_changes(clauses):
    text = ("" if "。" in clauses[-1] else " ").join(clauses)
    assert [text[start:end] for start, end in clause_spans(text)] == clauses


@given(
    st.lists(
        st.sampled_from(["but", "a b c", ",", ".", " ", "\n", "🙂", "电池", "，", "and the", ";"])
    ).map("".join)
)
def test_clauses_hold_the_whole_text_in_order(text):
    pieces = [text[start:end] for start, end in clause_spans(text)]
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_translations_lie_close_together(encoder):
    english, german, other = encoder.vectors(
        ["The battery dies quickly.", "Der Akku ist schnell leer.", "We met in Rome."]
    )
    assert english @ german > 0.7 > 0.3 > english @ other


def test_a_result_does_not_depend_on_its_batch(encoder):
    texts = ["The lid is loose.", "The fan is noisy.", "WOW!!!!", "", "\ud800", "Long day. " * 900]
    assert encoder._encode(texts) == [encoder._encode([text])[0] for text in texts]


def test_a_long_text_is_read_past_its_first_window(encoder):
    text = "We drove to the coast on Monday and stayed for a week. " * 12 + "The hotel was filthy."
    (encoded,) = encoder.encode([text])
    start, end = encoded.spans[-1]
    assert text[start:end] == "The hotel was filthy."
    assert (
        np.argmax(encoded.clauses @ encoder.vectors(["a dirty hotel"])[0]) == len(encoded.spans) - 1
    )
    assert encoded.sentiment_of((start, end)).argmax() == 0


BODY = bytes(range(256)) * 400
WANTED = files.Download("weights.bin", len(BODY), hashlib.sha256(BODY).hexdigest())


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub that sends what `bodies` holds, one for each request, and claims the whole length."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            server.starts.append(start)
            self.send_response(206 if server.bodies else 403)
            self.send_header("Content-Length", len(BODY) - start)
            self.end_headers()
            self.wfile.write(server.bodies.pop(0)[start:] if server.bodies else b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.starts = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
            monkeypatch.setattr(constants, name, str(tmp_path / name))
        monkeypatch.setenv(files.FOLDER_VARIABLE, "")
        encoding._try_to_prepare.cache_clear()
        yield server
        encoding._try_to_prepare.cache_clear()
        server.shutdown()


def test_a_broken_download_resumes(hub, tmp_path):
    hub.bodies += [BODY[:40_000], BODY]
    with pytest.raises(files.EncoderError, match="again to resume"):
        files.fetch(WANTED, tmp_path)
    assert files.fetch(WANTED, tmp_path).read_bytes() == BODY
    assert hub.starts == [0, 40_000]


def test_a_damaged_download_is_deleted(hub, tmp_path):
    hub.bodies += [BODY[::-1], BODY]
    with pytest.raises(files.EncoderError, match="damaged"):
        files.fetch(WANTED, tmp_path)
    assert files.fetch(WANTED, tmp_path).read_bytes() == BODY


def test_without_the_encoder_a_run_says_so_once(hub, tmp_path, caplog):
    assert not encoding.is_usable(Settings(embeddings=False), tmp_path)
    assert not encoding.is_usable(Settings(embeddings=True), tmp_path, download=False)
    assert not hub.starts
    for _ in range(2):
        assert not encoding.is_usable(Settings(embeddings=True), tmp_path)
    (said,) = [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]
    assert "HTTP 403" in said and "small models" in said


def test_a_named_folder_is_never_replaced_by_a_download(hub, tmp_path, caplog):
    assert not encoding.is_usable(Settings(embeddings="minilm"), tmp_path)
    assert f"{tmp_path / 'minilm'} has no intact" in caplog.text
    assert not hub.starts


def test_reading_a_card_starts_no_download(hub):
    encoding._network.cache_clear()
    encoding._remembered.clear()
    names = [name for name in shipped_names() if name.endswith("-embeddings")]
    assert len(names) > 2 and all(load_model(name).card.sources for name in names)
    assert not hub.starts
