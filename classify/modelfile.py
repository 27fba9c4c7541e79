"""Model files: a zip of one JSON document and plain arrays. Loading one runs none of its code."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ugcmill.classify.model import Card, Measurement, Model, Source
from ugcmill.core.errors import UgcmillError

FORMAT = 1
MAX_BYTES = 500_000_000  # unpacked
SHIPPED = Path(__file__).parent / "shipped"
# A kind is a dataclass of arrays, JSON values and other kinds; a model's is also a `Scorer`.
# Other packages add theirs. A class is imported only when a file holds one.
KINDS = {
    "linear": "ugcmill.classify.linear:LinearScorer",
    "kernel": "ugcmill.classify.kernel:KernelScorer",
    "embedding": "ugcmill.classify.embeddings:EmbeddingScorer",
}

_DOCUMENT = "model.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    MemoryError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.model"))


def load_model(name: str | Path) -> Model:
    """The shipped model of that name, or else the model in that file."""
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


def save_model(model: Model, path: Path) -> None:
    """Write a model. The same model always gives the same bytes."""
    members: dict[str, bytes] = {}
    kinds = {place: name for name, place in KINDS.items()}

    def encode(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            buffer, name = io.BytesIO(), f"{len(members)}.npy"
            np.save(buffer, value, allow_pickle=False)
            members[name] = buffer.getvalue()
            return {"array": name}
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
    unfinished = path.with_name(f"{path.name}.part")  # a harvest may be reading the old file
    with zipfile.ZipFile(unfinished, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    unfinished.replace(path)


def _unpack(path: Path) -> Model:
    content = path.read_bytes()
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise UgcmillError(f"{path} unpacks to over {MAX_BYTES // 10**6} MB, the limit.")

    def decode(value: dict[str, Any]) -> Any:
        if "array" in value:
            return np.load(io.BytesIO(archive.read(value["array"])), allow_pickle=False)
        return resolve_name(KINDS[value.pop("kind")])(**value) if "kind" in value else value

    text = archive.read(_DOCUMENT)
    if json.loads(text)["format"] > FORMAT:
        raise UgcmillError(f"{path} was made by a newer ugcmill. Upgrade to use it.")
    document = json.loads(text, object_hook=decode)
    card = _card(**document["card"])
    # Trying the model finds what a check of each array would, and readies it.
    scorer, main_text = document["scorer"], document.get("main_text")
    if not np.isfinite(scorer.log_odds([""]) + (main_text or scorer).log_odds([""])).all():
        raise ValueError("a weight is not a number")
    return Model(scorer, card, main_text, hashlib.sha256(content).hexdigest()[:8])


def _card(languages: list[str], sources: list[Any], quality: list[Any], **words: str) -> Card:
    return Card(
        languages=list(map(str, languages)),
        sources=[Source(**each | {"rows": int(each["rows"])}) for each in sources],
        quality=[Measurement(m["on"], int(m["rows"]), dict(m["figures"])) for m in quality],
        **words,
    )
