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
from ugcmill.core.privacy.wordlists import NOBODY, ORDINARY

FORMATS = ("jsonl", "csv", "xlsx", "parquet", "ids", "warc")


def mentions(folder: str, identify: bool) -> tuple[Counter[tuple[str, str]], int]:
    """Count how often a thread's posts spell one of its bylines, and how often as a lone name."""
    writers = defaultdict(set)
    titles = {}
    for block in ugcmill.open_corpus(folder, identify=True).blocks(editorial=True):
        titles[block.thread_id] = f"{block.title} {block.site}"
        if block.author and len(block.author) > 2 and block.author.lower() not in NOBODY:
            writers[block.thread_id].add(block.author)
    found: Counter[tuple[str, str]] = Counter()
    lone = 0
    for block in ugcmill.open_corpus(folder, identify=identify).blocks():
        text = PSEUDONYM.sub("", block.text)
        for name in filter(text.__contains__, writers[block.thread_id]):
            spelled = rf"(?<!\w){re.escape(name)}(?!\w)"
            found[block.thread_id, name] += len(re.findall(spelled, text))
            # Not the thread's subject, an ordinary word, or the first name of "Daniel Craig".
            is_subject = re.search(spelled, titles[block.thread_id])
            if not is_subject and not ORDINARY.issuperset(name.lower().split()):
                lone += len(re.findall(rf"{spelled}(?! [A-Z][a-z])", text))
    return +found, lone


if __name__ == "__main__":
    folder = sys.argv[1]
    print("| Text | Writers named | Mentions | As a lone name |\n|---|---|---|---|")
    for title, identify in (("As written", True), ("Exported", False)):
        found, lone = mentions(folder, identify)
        print(f"| {title} | {len(found):,} | {found.total():,} | {lone:,} |")
    print("\n| Format | Blocks a CPU second | MB |\n|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in FORMATS:
            path, start = Path(scratch, f"out.{name}"), time.process_time()
            done = ugcmill.open_corpus(folder, identify=name == "warc").export(path)
            pace = done.blocks / (time.process_time() - start)
            print(f"| {name} | {pace:,.0f} | {path.stat().st_size / 1e6:.1f} |")
