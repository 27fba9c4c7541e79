"""Turning the bytes of a user's file into text."""

from pathlib import Path

from ugcmill.core.errors import UgcmillError


def encoding_of(path: Path, sample: bytes) -> str:
    """Name the encoding in which a user's file was saved."""
    import chardet

    encoding = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=max(len(sample), 1),
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise UgcmillError(
            f"{path} is not a table that ugcmill can read. Save it as CSV, TSV, XLSX or JSONL."
        )
    return encoding


def decode(path: Path, content: bytes) -> str:
    """Give the text of a user's file, in whatever encoding it was saved."""
    return content.decode(encoding_of(path, content), errors="replace").removeprefix("\ufeff")
