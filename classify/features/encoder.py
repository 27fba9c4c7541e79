"""The multilingual sentence encoder. One pass over a text gives all that any analysis needs."""

import hashlib
import logging
import os
import struct
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.features import encoder_files as files
from ugcmill.classify.features.clauses import Span, clause_spans
from ugcmill.classify.features.encoder_files import EncoderError
from ugcmill.core.batches import batched
from ugcmill.core.formats.files import user_path
from ugcmill.core.parallel import cores

if TYPE_CHECKING:
    from ugcmill.core.settings import Settings

Vectors = NDArray[np.float32]

NAME = f"{files.REPOSITORY}@{files.REVISION[:8]}"  # what a model trained on its vectors records
WIDTH = files.WIDTH
WINDOW = 126  # tokens that it reads at once, besides a start and an end mark
WINDOWS = 4  # read of one text: about 2,000 characters
MAX_CHARACTERS = 6000
BATCH_TOKENS = 384  # more would not stay in the processor's cache
CHUNK_BYTES = 20_000  # of text, for one thread at a time
MAX_THREADS = 8
REMEMBERED = 20_000  # texts, of about 3 kB
SENTIMENT_BRANCH = Path(__file__).parents[1] / "shipped" / "sentiment.onnx"

_FORMAT = 1  # raise it when the packing, the clauses or the windows change
_HEAD = struct.Struct("<2H3f")  # numbers of clauses and tokens; the text's sentiment
_LOGIT_STEP = 1 / 16
_START, _END, _UNKNOWN = 0, 2, 3

_log = logging.getLogger(__name__)
_remembered: OrderedDict[bytes, "Encoded"] = OrderedDict()
_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Encoded:
    """What the encoder made of a text. Vectors have unit length, and are kept as int8."""

    packed: bytes  # as a corpus stores it

    @property
    def vector(self) -> Vectors:
        """The text's meaning: the mean of its tokens, as sentence-transformers gives it."""
        return self._vectors(0, 1).ravel()

    @property
    def style(self) -> Vectors:
        """The same mean at a lower layer, which holds more of the wording."""
        return self._vectors(1, 1).ravel()

    @property
    def clauses(self) -> Vectors:
        """The mean of the tokens of each of `spans`."""
        return self._vectors(2, self._counts[0])

    @property
    def spans(self) -> list[Span]:
        """The start and end of each clause that was read."""
        offsets = np.frombuffer(self.packed, "<u2", 2 * self._counts[0], self._after_vectors)
        return list(map(tuple, offsets.reshape(-1, 2).tolist()))

    @property
    def sentiment(self) -> Vectors:
        """The logits of negative, neutral and positive for the whole text."""
        return np.array(_HEAD.unpack_from(self.packed)[2:], np.float32)

    def sentiment_of(self, span: Span) -> Vectors | None:
        """Give the logits of sentiment for a part of the text, or None if it was not read."""
        clauses, tokens = self._counts
        ends = np.frombuffer(self.packed, "<u2", tokens, self._after_vectors + 4 * clauses)
        logits = np.frombuffer(self.packed, np.int8, offset=len(self.packed) - 3 * tokens)
        rows = logits.reshape(-1, 3)[tokens_within(ends, span)]
        return (rows.mean(axis=0) * _LOGIT_STEP).astype(np.float32) if len(rows) else None

    @property
    def _counts(self) -> tuple[int, int]:
        clauses, tokens, *_ = _HEAD.unpack_from(self.packed)
        return clauses, tokens

    @property
    def _after_vectors(self) -> int:
        return _HEAD.size + WIDTH * (2 + self._counts[0])

    def _vectors(self, first: int, count: int) -> Vectors:
        whole = np.frombuffer(self.packed, np.int8, count * WIDTH, _HEAD.size + first * WIDTH)
        rows = whole.reshape(count, WIDTH).astype(np.float32)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows


def encode(texts: Sequence[str]) -> list[Encoded]:
    """Encode texts, except those met lately. A result does not depend on the other texts."""
    keys = list(map(text_key, texts))
    with _lock:
        found = {key: _remembered[key] for key in keys if key in _remembered}
    new = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
    if new:
        _network(), _branch()  # or each thread would load its own
        chunks = _chunks(new)
        with ThreadPoolExecutor(min(cores(), MAX_THREADS)) as pool:
            try:
                encoded = pool.map(_encode, ([new[key] for key in chunk] for chunk in chunks))
                found.update(zip(chain(*chunks), chain(*encoded), strict=True))
            finally:
                pool.shutdown(cancel_futures=True)  # so that Ctrl-C need not wait for them all
    remember(found)
    return [found[key] for key in keys]


def _chunks(texts: dict[bytes, str]) -> list[list[bytes]]:
    """Group texts of like length, few enough that their tokens' states take little memory."""
    chunks, size = defaultdict(list), 0
    for key in sorted(texts, key=lambda key: len(texts[key])):
        size += min(len(texts[key].encode(errors="replace")), MAX_CHARACTERS) + 10
        chunks[size // CHUNK_BYTES].append(key)
    return list(chunks.values())


def vectors(texts: Sequence[str]) -> Vectors:
    """Give each text's vector, as the rows of a matrix."""
    return np.array([each.vector for each in encode(texts)], np.float32).reshape(-1, WIDTH)


def text_key(text: str) -> bytes:
    """Give the digest by which a text's result is remembered and stored."""
    return hashlib.blake2b(text[:MAX_CHARACTERS].encode(errors="replace"), digest_size=16).digest()


def remember(results: dict[bytes, Encoded]) -> None:
    """Have `encode` use these results, which are keyed by `text_key`."""
    with _lock:
        for key, result in results.items():
            _remembered[key] = result
            _remembered.move_to_end(key)
        while len(_remembered) > REMEMBERED:
            _remembered.popitem(last=False)


@cache
def version() -> str:
    """Name everything that decides an `Encoded`."""
    branch = hashlib.sha256(SENTIMENT_BRANCH.read_bytes()).hexdigest()
    return f"{files.REVISION[:8]}.{branch[:8]}.{_FORMAT}"


def is_usable(settings: "Settings", folder: Path, *, download: bool = True) -> bool:
    """Say whether the corpus in `folder` is to use the encoder, and prepare it if so.

    If it cannot be had, warn once. A caller that must not wait passes `download=False`.
    """
    if isinstance(settings.embeddings, str):  # in the environment, workers see it too
        named = (folder / user_path(settings.embeddings)).resolve()
        os.environ[files.FOLDER_VARIABLE] = str(named)
    if not settings.embeddings:
        return False
    return bool(files.prepared_folder()) or (download and _try_to_prepare(files.named_folder()))


@cache
def _try_to_prepare(_named: Path | None) -> bool:
    try:
        files.prepare()
    except EncoderError as error:
        _log.warning("%s The small models are used for now.", error)
        return False
    return True


def tokens_within(ends: NDArray[np.integer], span: Span) -> slice:
    """Give the tokens that overlap a span, from the places where all tokens end."""
    first, last = np.searchsorted(ends, (span[0] + 1, span[1])).tolist()
    return slice(first, last + 1)


class States(NamedTuple):
    """The frozen encoder's output for some windows of equal length."""

    top: Vectors  # windows, tokens, WIDTH
    fork: Vectors


class Window(NamedTuple):
    ids: list[int]  # with the start and the end mark
    ends: list[int]  # in the text, of the tokens between them


def windows(text: str, spans: Sequence[Span]) -> list[Window]:
    """Cut a text's tokens into windows, where possible at the end of one of its clauses."""
    pieces = _network().tokeniser.encode(text, out_type="offset_mapping")
    ids = [piece + 1 if piece else _UNKNOWN for piece in pieces["ids"]]  # the model's numbering
    ends = [end for _, end in pieces["offsets"]]
    if len(ids) <= WINDOW:
        return [Window([_START, *ids, _END], ends)]
    stops = [*np.searchsorted(ends, [end for _, end in spans], "right").tolist(), len(ids)]
    found, start = list[Window](), 0
    while start < len(ids) and len(found) < WINDOWS:
        fitting = (stop for stop in stops if start + WINDOW // 2 < stop <= start + WINDOW)
        stop = max(fitting, default=start + WINDOW)
        found.append(Window([_START, *ids[start:stop], _END], ends[start:stop]))
        start = stop
    return found


def run_trunk(all_windows: Sequence[Window]) -> Iterator[tuple[Sequence[int], States]]:
    """Run the frozen encoder on batches of equal length, which need no padding.

    Gives the places of each batch's windows, and their states.
    """
    network, by_length = _network(), defaultdict(list)
    for place, window in enumerate(all_windows):
        by_length[len(window.ids)].append(place)
    for length, places in by_length.items():
        size = BATCH_TOKENS // length
        for batch in batched(places, size):
            embedded = network.embed(np.array([all_windows[place].ids for place in batch]))
            yield batch, States(*network.trunk.run(None, {"embedded": embedded}))


def _encode(texts: Sequence[str]) -> list[Encoded]:
    texts = [text[:MAX_CHARACTERS].encode(errors="replace").decode() for text in texts]
    spans = list(map(clause_spans, texts))
    parts = list(map(windows, texts, spans))
    outputs: dict[int, tuple[Vectors, ...]] = {}
    for places, states in run_trunk([window for each in parts for window in each]):
        (logits,) = _branch().run(None, states._asdict())
        outputs.update(zip(places, zip(states.top, states.fork, logits, strict=True), strict=True))
    in_order = (outputs[place] for place in range(len(outputs)))
    return [
        _pack(clauses, each, [next(in_order) for _ in each])
        for clauses, each in zip(spans, parts, strict=True)
    ]


def _pack(spans: list[Span], parts: list[Window], outputs: list[tuple[Vectors, ...]]) -> Encoded:
    top, fork, logits = map(np.concatenate, zip(*outputs, strict=True))
    inner_top, inner_logits = (
        np.concatenate([each[at][1:-1] for each in outputs]) for at in (0, 2)
    )
    ends = np.array([end for window in parts for end in window.ends], "<u2")
    read = {span: rows for span in spans if len(rows := inner_top[tokens_within(ends, span)])}
    sums = np.array([rows.sum(axis=0) for rows in (top, fork, *read.values())])
    arrays = (
        np.rint(sums / np.abs(sums).max(axis=1, keepdims=True) * 127).astype(np.int8),
        np.array(list(read), "<u2"),
        ends,
        np.rint(inner_logits[:, 3:] / _LOGIT_STEP).clip(-127, 127).astype(np.int8),
    )
    head = _HEAD.pack(len(read), len(ends), *logits[:, :3].mean(axis=0))
    return Encoded(head + b"".join(array.tobytes() for array in arrays))


class _Network:
    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        vocabulary = (folder / files.VOCABULARY.name).read_bytes()
        self.tokeniser = SentencePieceProcessor(model_proto=vocabulary)
        self.trunk = _session(folder / files.GRAPH)
        self._words = np.load(folder / files.WORDS, mmap_mode="r").view(np.ndarray)
        with np.load(folder / files.EMBEDDING) as arrays:
            self._arrays = dict(arrays)

    def embed(self, ids: NDArray[np.intp]) -> Vectors:
        states: Vectors = self._words[ids] * self._arrays["steps"][ids, None]
        states += self._arrays["places"][: ids.shape[1]]
        states -= states.mean(axis=-1, keepdims=True)
        states *= self._arrays["scale"] / np.sqrt(np.square(states).mean(axis=-1, keepdims=True))
        states += self._arrays["shift"]
        return states


@cache
def _network() -> _Network:
    folder = files.prepare()
    try:
        return _Network(folder)
    except Exception as error:  # onnxruntime's errors share no other base
        raise EncoderError(
            f"The encoder in {folder} is damaged. Delete that folder, and run the command again."
        ) from error


@cache
def _branch() -> Any:
    return _session(SENTIMENT_BRANCH)


def _session(graph: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # several threads spend more time in all
    # Its rewriting would put back the slow operators that the graph avoids.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
