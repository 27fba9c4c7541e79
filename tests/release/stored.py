"""The files that version 0.1 wrote."""

import lzma
from pathlib import Path

STORED = Path(__file__).parent / "0.1"


def unpacked(name):
    return lzma.decompress((STORED / f"{name}.xz").read_bytes())
