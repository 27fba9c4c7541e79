"""How often an imported row of nine words gets the wrong language, or none.

python -m benchmarks.language [ROWS]
"""

import json
import random
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import ugcmill
from benchmarks.measuring import SHARED, records

ENGLISH_SHARE = 0.8


def labelled_openings(count: int) -> list[tuple[str, str]]:
    """Give shuffled texts with their languages, from the half that no weight was chosen on."""
    english, others = [], []
    for name in ("tone", "aspects"):
        for row in records(SHARED / f"data/opinions/{name}.jsonl.xz"):
            if zlib.crc32(str(row["doc"]).encode()) % 2:
                opening = " ".join(row["text"].split()[:9])
                (english if row["lang"] == "en" else others).append((opening, row["lang"]))
    chance, in_english = random.Random(0), round(ENGLISH_SHARE * count)
    rows = chance.sample(english, in_english) + chance.sample(others, count - in_english)
    return chance.sample(rows, count)


def main() -> None:
    rows = labelled_openings(int(sys.argv[1]) if sys.argv[1:] else 5000)
    with TemporaryDirectory() as folder:
        table = Path(folder, "posts.jsonl")
        lines = (json.dumps({"id": at, "text": text}) for at, (text, _) in enumerate(rows))
        table.write_text("\n".join(lines), encoding="utf-8")
        corpus = ugcmill.open_corpus(Path(folder, "corpus"), create=True)
        corpus.import_table(table)
        pairs = [(rows[int(block.source_id)][1], block.lang) for block in corpus.blocks()]
    print("| Rows | Number | Wrong | Unknown |\n|---|---|---|---|")
    for title, group in (("All", pairs), ("Not English", [p for p in pairs if p[0] != "en"])):
        wrong = sum(found not in (None, true) for true, found in group) / len(group)
        unknown = sum(found is None for _, found in group) / len(group)
        print(f"| {title} | {len(group):,} | {wrong:.1%} | {unknown:.1%} |")


if __name__ == "__main__":
    main()
