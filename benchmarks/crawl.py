"""Times a harvest beside the same libraries assembled the usual way, on the same replayed pages.

python -m benchmarks.crawl [--full] [SET...]
"""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.measuring import HARVEST, SETS, SHARED, cost_of, replayed, unbarred


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--full", action="store_true", help="also the untuned stack, which is slow")
    args = parser.parse_args()
    stock = SHARED / "tools/stock_stack.py"
    commands: dict[str, list] = {
        "ugcmill harvest": HARVEST,
        "stock stack, lean": [stock, "urls.txt", "lean.sqlite", "--lean"],
    }
    if args.full:
        commands["stock stack"] = [stock, "urls.txt", "full.sqlite"]
    with tempfile.TemporaryDirectory() as name, replayed(Path(name), args.sets) as (proxy, pages):
        unbarred(Path(name, "corpus"))
        costs = {label: cost_of(command, Path(name), proxy) for label, command in commands.items()}
    ours = costs["ugcmill harvest"]
    print(f"{pages:,} pages, {os.cpu_count()} cores\n")
    print("| | Wall, s | Times ours | CPU, ms a page | Times ours |\n|---|---|---|---|---|")
    for label, (wall, cpu, _) in costs.items():
        per_page = f"{1000 * cpu / pages:.1f} | {cpu / ours.cpu:.2f}"
        print(f"| {label} | {wall:.1f} | {wall / ours.wall:.2f} | {per_page} |")


if __name__ == "__main__":
    main()
