"""How many writers' names an export still holds, and what each format costs.

python -m benchmarks.exports CORPUS
"""

import re
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import ugcmill
from ugcmill.core.privacy.mask import PSEUDONYM
from ugcmill.core.privacy.wordlists import NOBODY

FORMATS = ("jsonl", "csv", "xlsx", "parquet", "ids", "warc")


def mentions(folder: str, identify: bool) -> Counter[tuple[str, str]]:
    """How often a thread's posts spell one of its bylines. Namesakes and words count too."""
    writers = defaultdict(set)
    for block in ugcmill.open_corpus(folder, identify=True).blocks(editorial=True):
        if block.author and len(block.author) > 2 and block.author.lower() not in NOBODY:
            writers[block.thread_id].add(block.author)
    found: Counter[tuple[str, str]] = Counter()
    for block in ugcmill.open_corpus(folder, identify=identify).blocks():
        text = PSEUDONYM.sub("", block.text)
        for name in filter(text.__contains__, writers[block.thread_id]):
            spelled = re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", text)
            found[block.thread_id, name] += len(spelled)
    return +found


if __name__ == "__main__":
    folder = sys.argv[1]
    print("| Text | Writers named | Mentions |\n|---|---|---|")
    for title, identify in (("As written", True), ("Exported", False)):
        found = mentions(folder, identify)
        print(f"| {title} | {len(found):,} | {found.total():,} |")
    print("\n| Format | Blocks a CPU second | MB |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in FORMATS:
            path, start = Path(scratch, f"out.{name}"), time.process_time()
            done = ugcmill.open_corpus(folder, identify=name == "warc").export(path)
            pace = done.blocks / (time.process_time() - start)
            print(f"| {name} | {pace:,.0f} | {path.stat().st_size / 1e6:.1f} |")
