"""The memory and time of importing a made-up Reddit dump, at several sizes.

    python -m benchmarks.imports [MEGABYTES...]

A fifth of the comments are in one thread, and the other threads are interleaved, as in a dump of
a month. The default sizes take about a minute; 2000 takes far longer. POSIX only.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import cost_of

WORDS = (  # noqa: SIM905
    "I we my you think tried bought love hate never really just still today yesterday again phone "
    "screen cable shop price week friend train morning works broke returned happy annoyed the a "
    "and but because when after with without too very that this have was not for it of to in"
).split()
# A real comment has some fifty keys that an import does not use.
UNUSED = {f"unused_property_{n}": value for n, value in enumerate([None, False, 0, "text"] * 8)}


def write_dump(path: Path, size: int) -> int:
    """Write comments until the file has this many bytes. Gives their number."""
    chance, newest = random.Random(0), {}
    count = written = 0
    with path.open("w", encoding="utf-8") as dump:
        while written < size:
            count += 1
            thread = 0 if count % 5 == 0 else count // 20 + chance.randrange(1, 200)
            parent = newest.get(thread) if chance.random() < 0.6 else None
            newest[thread] = f"t1_c{count:x}"
            words = chance.choices(WORDS, k=chance.randrange(5, 70))
            comment = {
                "id": f"c{count:x}",
                "link_id": f"t3_s{thread:x}",
                "parent_id": parent or f"t3_s{thread:x}",
                "author": f"writer{chance.randrange(count)}",
                "created_utc": 1_700_000_000 + count,
                "body": f"{' '.join(words)} item{chance.randrange(count)}.",
                "subreddit": "kitchen",
                "score": chance.randrange(50),
            }
            written += dump.write(json.dumps(comment | UNUSED) + "\n")
    return count


def main(sizes: list[int]) -> None:
    print("MB of dump, comments, peak MB of memory, seconds")
    for megabytes in sizes:
        with tempfile.TemporaryDirectory() as name:
            count = write_dump(dump := Path(name, "dump.jsonl"), megabytes * 10**6)
            cost = cost_of(["-m", "ugcmill", "import", dump], Path(name))
            print(f"{megabytes:,}, {count:,}, {cost.megabytes:,.0f}, {cost.wall:,.0f}", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10, 40])
