"""Model files: a zip of one JSON document, arrays and word lists. Loading runs none of its code.

A file holds all the data that decides its scores, so its digest identifies them. Format 1 held no
word lists; such a file gets the frozen ones that it was trained with.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from ugcmill.classify.features.encoder_files import prepared_folder
from ugcmill.classify.features.lexicon import WordLists, format_1_lists
from ugcmill.classify.model import Model, Scorer
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.files import atomic_write

FORMAT = 2
MAX_BYTES = 500_000_000  # unpacked
MAX_DOCUMENT = 50_000_000  # bytes of JSON, which take many times that once read
MAX_CONTAINERS = 100_000  # lists and objects in it
MAX_LISTS = 2_000_000  # bytes
MAX_PARTS = 100  # of one kind; a linear one takes 16 MB, however small its file
SHIPPED = Path(__file__).parent / "shipped"
# A kind is a dataclass of arrays, JSON values and other kinds; a model's is also a `Scorer`.
# All are named here, so that any process can load any model. A class is imported only when a file
# holds one.
KINDS = {
    "linear": "ugcmill.classify.methods.ngram_scorer:LinearScorer",
    "kernel": "ugcmill.classify.papers.kernel_svm:KernelScorer",
    "embedding": "ugcmill.classify.methods.encoded_format_1:EmbeddingScorer",
    "bag": "ugcmill.classify.papers.bag_of_words:Bag",
    "bag-scorer": "ugcmill.classify.papers.bag_of_words:BagScorer",
    "categories": "ugcmill.classify.methods.categories:CategoryScorer",
    "causes": "ugcmill.classify.methods.causes:CauseScorer",
    "cues": "ugcmill.classify.methods.lexicon_scorer:CueScorer",
    "encoded": "ugcmill.classify.methods.encoded:EncodedScorer",
    "encoded-sentiment": "ugcmill.classify.methods.sentiment:EncodedSentiment",
    "term-sentiment": "ugcmill.classify.methods.sentiment:TermSentiment",
    "first-steps": "ugcmill.classify.papers.multistep:FirstSteps",
    "lift": "ugcmill.classify.papers.pull:LiftScorer",
    "multistep": "ugcmill.classify.papers.multistep:MultistepScorer",
    "passages": "ugcmill.classify.methods.passages:PassageScorer",
    "encoded-passages": "ugcmill.classify.methods.encoded_passages:EncodedPassageScorer",
    "profanity": "ugcmill.classify.methods.profanity:ProfanityScorer",
    "relevance": "ugcmill.classify.papers.relevance:Relevance",
    "search": "ugcmill.classify.papers.rts:SearchScorer",
    "stacker": "ugcmill.classify.papers.multistep:Stacker",
    "sum": "ugcmill.classify.methods.lexicon_scorer:SumScorer",
    "text": "ugcmill.classify.methods.text_scorer:TextScorer",
    "text-anchors": "ugcmill.classify.methods.text_scorer:Anchors",
    "text-terms": "ugcmill.classify.methods.text_scorer:Terms",
    "valence": "ugcmill.classify.methods.valence:ValenceScorer",
    "term-weights": "ugcmill.classify.features.hashed:TermWeights",
}

_ENCODER_KINDS = {"encoded", "encoded-passages", "encoded-sentiment", "text-anchors"}
_DOCUMENT = "model.json"
_BASE_PARTS = ("scorer", "main_text")
_TRIALS = ["", "You know, it is not the best we have had. Das ist nicht gut!"]
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    MemoryError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


def shipped_names() -> list[str]:
    """List the models that come with ugcmill."""
    return sorted(path.stem for path in SHIPPED.glob("*.model"))


def load_model(name: str | Path) -> Model:
    """Load the shipped model of that name, or else the model in that file."""
    path = SHIPPED / f"{name}.model" if name in shipped_names() else Path(name)
    if not path.is_file():
        raise UgcmillError(
            f"There is no model {name}. Name a file that `ugcmill train` wrote, "
            f"or a shipped model: {', '.join(shipped_names())}."
        )
    try:
        return _unpack(path)
    except _DAMAGE as error:
        raise UgcmillError(
            f"{path} is not a ugcmill model, or is damaged. Make one with `ugcmill train`."
        ) from error


def save_model(model: Model, path: Path, base: Model | None = None) -> None:
    """Write a model. The same model always gives the same bytes.

    `base` is a loaded shipped model, for a shipped variant of it: its scorers are not copied, but
    named by its id. Users' files have no base, as they must outlast the shipped models.
    """
    members: dict[str, bytes] = {}
    kinds = {place: name for name, place in KINDS.items()}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            buffer, name = io.BytesIO(), f"{len(members)}.npy"
            np.save(buffer, value, allow_pickle=False)
            members[name] = buffer.getvalue()
            return {"array": name}
        if isinstance(value, WordLists):  # many scorers share one copy
            content = value.content.encode()
            members[name := f"lists-{_digest(content)}.json"] = content
            return {"word lists": name}
        for part in _BASE_PARTS:
            if base and value is getattr(base, part):
                return {"base": base.id, "part": part}
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"kind": kinds[f"{type(value).__module__}:{type(value).__name__}"], **parts}

    document = {
        "format": FORMAT,
        "card": asdict(model.card),
        "scorer": model.scorer,
        "main_text": model.main_text,
    }
    members[_DOCUMENT] = json.dumps(document, indent=1, default=encode).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _unpack(path: Path) -> Model:
    _check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    content = path.read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(content))
    unread = {member.filename: member for member in archive.infolist()}
    _check_limit(path, sum(m.file_size for m in unread.values()), MAX_BYTES, "bytes, unpacked")
    _check_limit(path, unread[_DOCUMENT].file_size, MAX_DOCUMENT, "bytes of JSON")
    parts = Counter[str]()

    def read(name: str) -> bytes:
        """Each member once, and no more of it than it claims to hold."""
        member = unread.pop(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("other methods unpack without a limit")
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)

    @cache
    def word_lists(name: str) -> WordLists:
        _check_limit(path, unread[name].file_size, MAX_LISTS, "bytes of word lists")
        return WordLists(read(name).decode())

    @cache
    def base(model_id: str) -> Model:
        name = model_id.partition("@")[0]
        if name in shipped_names() and (found := load_model(name)).id == model_id:
            return found
        raise UgcmillError(
            f"{path} builds on {model_id}, which this ugcmill does not ship. "
            "Name the shipped model in place of a copy of its file."
        )

    def decode(value: dict[str, Any]) -> Any:
        if "array" in value:
            return _array(read(value["array"]))
        if "word lists" in value:
            return word_lists(value["word lists"])
        if "base" in value and value.get("part") in _BASE_PARTS:
            return getattr(base(value["base"]), value["part"])
        if "kind" not in value:
            return value
        parts[kind := value.pop("kind")] += 1
        _check_limit(path, parts[kind], MAX_PARTS, "parts of one kind")
        record = resolve_name(KINDS[kind])
        if version == 1 and value.get("subject") in ("abuse", "removal"):
            value["subject"] += "-1"  # these have other cues today
        if "lists" in get_type_hints(record):  # never today's, not even by default
            value["lists"] = format_1_lists() if version == 1 else value["lists"]
        part = _record(record, value)
        if _can_try(part, parts):
            _try_out(part)
        return part

    text = read(_DOCUMENT)
    _check_limit(path, text.count(b"[") + text.count(b"{"), MAX_CONTAINERS, "lists and objects")
    if (version := json.loads(text)["format"]) > FORMAT:
        raise UgcmillError(f"{path} was made by a newer ugcmill. Upgrade to use it.")
    document = json.loads(text, object_hook=decode)
    if document.pop("format") == 1:
        document["card"]["format_1"] = True
    model: Model = _record(Model, document | {"digest": _digest(content)})
    return model


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def _can_try(part: Any, kinds_read: Iterable[str]) -> bool:
    """Say whether a part is a scorer that can be tried without downloading the encoder."""
    if not _is_scorer(part) or getattr(part, "uses_encoder", False):  # that checks its own arrays
        return False
    return _ENCODER_KINDS.isdisjoint(kinds_read) or bool(prepared_folder())


def _try_out(scorer: Scorer) -> None:
    """Score two texts, which finds arrays that do not fit each other and fills the caches."""
    with np.errstate(all="ignore"):
        odds = scorer.log_odds(_TRIALS)
    if odds.shape != (len(_TRIALS),) or not np.isfinite(odds).all():
        raise ValueError("a score is not a number")


def _is_scorer(part: Any) -> bool:
    return hasattr(part, "log_odds") and hasattr(part, "explain")


def _check_limit(path: Path, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise UgcmillError(f"{path} holds over {limit:,} {unit}, the limit for a model.")


def _array(content: bytes) -> Any:
    array = np.load(io.BytesIO(content), allow_pickle=False)
    if array.dtype.kind not in "iuf" or not array.ndim or not np.isfinite(array).all():
        raise ValueError("an array holds something other than numbers")
    return array


def _record(kind: Any, values: dict[str, Any]) -> Any:
    hints = get_type_hints(kind)
    return kind(**{name: _typed(value, hints[name]) for name, value in values.items()})


def _typed(value: Any, hint: Any) -> Any:
    """Check a value against its field's annotation. A wrong one would fail later, in use."""
    kind, within = get_origin(hint) or hint, get_args(hint)
    if kind in (UnionType, Union):
        return None if value is None and NoneType in within else _typed(value, within[0])
    if kind is list and isinstance(value, list):
        return [_typed(each, within[0]) for each in value]
    if kind is dict:
        return {name: _typed(each, within[1]) for name, each in value.items()}
    if kind is float and isinstance(value, int | float):
        return float(value)
    if is_dataclass(kind) and isinstance(value, dict):
        return _record(kind, value)
    if _is_scorer(value) if kind is Scorer else isinstance(value, kind):
        return value
    raise TypeError(f"{value!r:.30} is no {hint}")
