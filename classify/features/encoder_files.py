"""The encoder's files: downloaded once at a pinned revision, checked, and converted to int8."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.files import user_path

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
LAYERS, HEADS, WIDTH = 12, 12, 384
FORK = 8  # layers that the sentiment branch shares with the frozen encoder
FOLDER_VARIABLE = "UGCMILL_ENCODER"
GRAPH, WORDS, EMBEDDING = "trunk.onnx", "words.npy", "embedding.npz"


class EncoderError(UgcmillError):
    """The encoder cannot be had."""


class Download(NamedTuple):
    name: str
    size: int
    sha256: str


VOCABULARY = Download(
    "sentencepiece.bpe.model",
    5_069_051,
    "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
)
WEIGHTS = Download(
    "model.safetensors",
    470_641_600,
    "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
)


def cache_folder() -> Path:
    """Give the folder of the converted encoder, which is under HF_HOME."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE) / "ugcmill" / f"encoder-{REVISION[:8]}-int8"


def named_folder() -> Path | None:
    """Give the folder in which the user keeps the encoder, if they named one."""
    return user_path(name) if (name := os.environ.get(FOLDER_VARIABLE)) else None


def prepared_folder() -> Path | None:
    """Find the converted encoder, without downloading anything."""
    named = named_folder()
    return named if named and (named / GRAPH).is_file() else _if_prepared(cache_folder())


def _if_prepared(folder: Path) -> Path | None:
    return folder if (folder / GRAPH).is_file() else None


def prepare() -> Path:
    """Give the folder of the converted encoder, after fetching and converting it if need be."""
    if prepared := prepared_folder():
        return prepared
    from filelock import FileLock

    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not _if_prepared(folder):
                vocabulary, weights = (fetch(each, folder) for each in (VOCABULARY, WEIGHTS))
                if vocabulary.parent != folder:
                    shutil.copyfile(vocabulary, folder / VOCABULARY.name)
                _convert(weights, folder)
                (folder / WEIGHTS.name).unlink(missing_ok=True)
    except OSError as error:
        raise EncoderError(
            f"Could not prepare the encoder in {folder}: {error.strerror}. It needs 600 MB there. "
            "Make room, or set HF_HOME to another folder."
        ) from error
    return folder


def fetch(wanted: Download, folder: Path) -> Path:
    """Find a file in the user's folder or the hub's cache, or else download it into `folder`."""
    from huggingface_hub import try_to_load_from_cache

    if named := named_folder():
        if not _is_intact(named / wanted.name, wanted):
            raise EncoderError(
                f"{named} has no intact {wanted.name}. Put there that of {REPOSITORY}, "
                f"revision {REVISION[:8]}."
            )
        return named / wanted.name
    cached = try_to_load_from_cache(REPOSITORY, wanted.name, revision=REVISION)
    if isinstance(cached, str) and _is_intact(Path(cached), wanted):
        return Path(cached)
    path = folder / wanted.name
    if not path.is_file() or path.stat().st_size < wanted.size:
        _download(wanted, path)
    if not _is_intact(path, wanted):
        path.unlink()
        raise EncoderError(
            f"The download of the encoder's {wanted.name} was damaged, and has been deleted. "
            "Run the command again."
        )
    return path


def _is_intact(path: Path, wanted: Download) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == wanted.sha256


def _download(wanted: Download, path: Path) -> None:
    """Add the missing bytes to a file. The hub's own downloader would start again from none."""
    from huggingface_hub import constants, get_session
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    console, path_size = Console(stderr=True), path.stat().st_size if path.exists() else 0
    url = f"{constants.ENDPOINT}/{REPOSITORY}/resolve/{REVISION}/{wanted.name}"
    headers = {"Range": f"bytes={path_size}-"}
    bar = Progress(
        *Progress.get_default_columns(), DownloadColumn(),
        console=console, transient=True, disable=not console.is_terminal,
    )  # fmt: skip
    try:
        timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
        with get_session().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=timeout
        ) as response:
            if response.is_error:
                raise ConnectionError(f"HTTP {response.status_code}")
            if wanted == WEIGHTS:
                console.out(
                    f"Downloading the encoder {REPOSITORY} (470 MB, once).", highlight=False
                )
            with bar, path.open("ab" if response.status_code == 206 else "wb") as file:
                task = bar.add_task(wanted.name, total=wanted.size, completed=file.tell())
                for chunk in response.iter_bytes():
                    bar.advance(task, file.write(chunk))
                    if file.tell() > wanted.size:
                        return
        if path.stat().st_size < wanted.size:
            raise ConnectionError("the connection was closed")
    except Exception as error:  # of whichever HTTP library this version of the hub uses
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else str(error).split("\n")[0]
        raise EncoderError(
            f"Could not download the encoder from {constants.ENDPOINT} ({cause[:100]}). Run the "
            f"command again to resume, or set {FOLDER_VARIABLE} to a folder that has its files."
        ) from error


def _convert(weights: Path, folder: Path) -> None:
    from safetensors import safe_open

    from ugcmill.classify.features.encoder_graph import trunk_graph

    with safe_open(weights, "np") as file:
        table = file.get_slice("embeddings.word_embeddings.weight")
        size = table.get_shape()[0]
        rounded, steps = [], []
        for start in range(0, size, 10_000):  # whole, its copies would take over a gigabyte
            rows = table[start : min(start + 10_000, size)]
            steps.append(np.abs(rows).max(axis=1) / 127)
            rounded.append(np.rint(rows / steps[-1][:, None]).astype(np.int8))
        np.save(folder / WORDS, np.concatenate(rounded))
        del rounded
        np.savez(
            folder / EMBEDDING,
            steps=np.concatenate(steps),
            places=file.get_tensor("embeddings.position_embeddings.weight")
            + file.get_tensor("embeddings.token_type_embeddings.weight")[0],
            scale=file.get_tensor("embeddings.LayerNorm.weight"),
            shift=file.get_tensor("embeddings.LayerNorm.bias"),
        )
    graph = trunk_graph([read_layer(weights, number) for number in range(LAYERS)], FORK)
    unfinished = folder / f"{GRAPH}.part"  # the graph comes last, and marks the folder as whole
    unfinished.write_bytes(graph)
    unfinished.replace(folder / GRAPH)


def read_layer(weights: Path, number: int) -> dict[str, np.typing.NDArray[np.float32]]:
    """Read the arrays of one of the encoder's layers, counted from 0."""
    from safetensors import safe_open

    prefix = f"encoder.layer.{number}."
    with safe_open(weights, "np") as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}
