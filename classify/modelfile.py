"""Model files: a zip of one JSON document and plain arrays. Loading one runs none of its code."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from ugcmill.classify.linear import LinearScorer
from ugcmill.classify.model import Card, Model, Source
from ugcmill.core.errors import UgcmillError

FORMAT = 1
MAX_BYTES = 500_000_000  # unpacked
SHIPPED = Path(__file__).parent / "shipped"
# A kind of model is a dataclass of arrays and JSON values that is a `Scorer`.
KINDS: dict[str, Any] = {"linear": LinearScorer}

_DOCUMENT = "model.json"
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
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
    scorer: Any = model.scorer
    values = {field.name: getattr(scorer, field.name) for field in fields(scorer)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    document = {
        "format": FORMAT,
        "kind": next(name for name, kind in KINDS.items() if isinstance(scorer, kind)),
        "card": asdict(model.card),
        "values": {name: value for name, value in values.items() if name not in arrays},
    }
    members = {_DOCUMENT: json.dumps(document, indent=1).encode()}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()

    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.part")  # a harvest may be reading the old file
    with zipfile.ZipFile(unfinished, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    unfinished.replace(path)


def _unpack(path: Path) -> Model:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise UgcmillError(f"{path} unpacks to over {MAX_BYTES // 10**6} MB, the limit.")
        document = json.loads(archive.read(_DOCUMENT))
        if document["format"] > FORMAT or document["kind"] not in KINDS:
            raise UgcmillError(f"{path} was made by a newer ugcmill. Upgrade to use it.")
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
            if name.endswith(".npy")
        }
    card = document["card"]
    return Model(
        scorer=KINDS[document["kind"]](**document["values"], **arrays),
        card=Card(**card | {"sources": [Source(**source) for source in card["sources"]]}),
        digest=hashlib.sha256(path.read_bytes()).hexdigest()[:8],
    )
