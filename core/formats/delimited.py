"""Reading CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.rows import (
    MAX_RECORD,
    Line,
    Reading,
)
from ugcmill.core.formats.streams import InputFile

SEPARATORS = "\t,;|"  # the first wins where they fit alike, as in a file of one column


def delimited_readings(file: InputFile) -> list[Reading]:
    """Give a way to read a text file for each separator that it may have."""
    csv.field_size_limit(MAX_RECORD)
    declared = re.match(r'"?sep=([^\n"])"?[,;\t ]*\n', file.head, re.IGNORECASE)
    # Another separator in the first line would win over a tab that is nowhere.
    may_be_tsv = "\t" in file.head or not re.match(r".*[,;|]", file.head)
    readings: list[Reading] = []
    for separator in declared[1] if declared else SEPARATORS:
        reading = partial(_delimited, file, separator, bool(declared))
        # Excel quotes the cells of a TSV file; scripts and databases mostly do not.
        is_bare = separator == "\t" and may_be_tsv and not _reads_to_end(reading())
        readings.append(partial(reading, csv.QUOTE_NONE) if is_bare else reading)
    return readings


def _reads_to_end(lines: Iterator[Line]) -> bool:
    try:
        return all(lines)
    except UgcmillError:
        return False


def _delimited(
    file: InputFile, separator: str, skips_line: bool, quoting: Any = csv.QUOTE_MINIMAL
) -> Iterator[Line]:
    lines = islice(file.lines(MAX_RECORD), int(skips_line), None)
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield Line(number, cells)
    except csv.Error as error:
        or_cut = ", or the file is cut short" * ("end of data" in str(error))
        raise UgcmillError(
            f"{file.path}, row {number + 1}: a quotation mark is not closed where its cell ends"
            f'{or_cut}. Put the whole cell in double quotes, and write those inside it twice ("").'
        ) from error
