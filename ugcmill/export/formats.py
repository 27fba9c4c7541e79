"""The one table of export formats. Commands, pages and the schedule all read it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Format:
    """`writer` names a function of an `Export` and a binary stream: see writers.py."""

    title: str
    use: str
    writer: str
    binary: bool = False
    compressed: bool = False  # so it takes no .gz, and its file must bear its name
    masked: bool = True  # or else it needs --identify
    ending: str = ""  # of a downloaded file, where that is not the format's name
    package: str = ""  # that it needs, from the extra of the format's name
    folder: bool = False  # its writer gives a zip, which is unpacked unless the name ends in .zip


_WRITERS = "ugcmill.export.writers"
FORMATS = {
    "xlsx": Format(
        "Excel",
        "To read and filter, with a summary",
        "ugcmill.export.workbook:write_xlsx",
        binary=True,
        compressed=True,
    ),
    "csv": Format("CSV", "For any spreadsheet", f"{_WRITERS}:write_csv"),
    "jsonl": Format("JSON Lines", "Every field, for scripts", f"{_WRITERS}:write_jsonl"),
    "parquet": Format(
        "Parquet",
        "For pandas, R or DuckDB",
        f"{_WRITERS}:write_parquet",
        binary=True,
        compressed=True,
        package="pyarrow",
    ),
    "convokit": Format(
        "ConvoKit",
        "Conversations, for research",
        "ugcmill.export.convokit:write_convokit",
        binary=True,
        compressed=True,
        ending="zip",
        folder=True,
    ),
    "warc": Format("WARC", "The raw pages", f"{_WRITERS}:write_pages", binary=True, masked=False),
    "ids": Format(
        "Ids only", "Links, hashes and labels, with no text", f"{_WRITERS}:write_ids", ending="csv"
    ),
}
