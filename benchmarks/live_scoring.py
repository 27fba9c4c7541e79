"""Posts a second of live scoring, through the real server, beside unitary/toxic-bert.

python -m benchmarks.live_scoring [--peer PYTHON] [--posts N]

PYTHON has torch and transformers. The peer is spared HTTP, and gets its posts in batches of like
length. Each may use all cores.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from benchmarks.measuring import SHARED, records
from ugcmill import open_corpus
from ugcmill.annotate.vectors import uses_encoder

CLIENTS = 50
WARM_UP = ["You are an idiot.", "Mañana te voy a escribir."]
PEER = """
import json, sys, time, transformers
texts = sorted(json.load(sys.stdin), key=len)
score = transformers.pipeline("text-classification", "unitary/toxic-bert", truncation=True)
score(texts[:2])
began = time.perf_counter()
score(texts, batch_size=4)
print(len(texts) / (time.perf_counter() - began))
"""


def real_posts(count: int) -> list[str]:
    pages = records(SHARED / "data/pages/wild.jsonl.xz")
    posts = {
        p["text"][:4000] for page in pages if page["lang"] == "en" for p in page["posts"] or ()
    }
    return random.Random(0).sample(sorted(posts), count)


def served(texts: list[str], *, embeddings: bool, clients: int, batch: int) -> float:
    """Posts a second of a new server, which has none of them in a cache. An error ends the run."""
    with tempfile.TemporaryDirectory() as folder:
        corpus = open_corpus(folder, create=True)
        corpus.configure(embeddings=embeddings)
        with corpus.store() as store:
            assert uses_encoder(store) == embeddings
        headers = {"Authorization": f"Bearer {corpus.create_key('benchmark')}"}
        command = [sys.executable, "-m", "ugcmill", "serve", "--port=0", f"--corpus={folder}"]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server,
            httpx.Client(headers=headers, timeout=120, trust_env=False) as client,
            ThreadPoolExecutor(clients) as pool,
        ):
            try:
                assert server.stdout
                url = server.stdout.readline().decode().partition("/?")[0] + "/v1/moderations"

                def ask(some: list[str]) -> None:
                    client.post(url, json={"input": some}).raise_for_status()

                ask(WARM_UP)
                began = time.perf_counter()
                list(pool.map(ask, (texts[at : at + batch] for at in range(0, len(texts), batch))))
                return len(texts) / (time.perf_counter() - began)
            finally:
                server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path)
    parser.add_argument("--posts", type=int, default=200)
    arguments = parser.parse_args()
    texts, peer = real_posts(arguments.posts), None
    if arguments.peer:
        call = [arguments.peer, "-c", PEER]
        peer = float(subprocess.check_output(call, input=json.dumps(texts), text=True))
        print(f"toxic-bert: {peer:,.1f} posts a second")
    for embeddings, clients, batch in ((False, CLIENTS, 1), (True, CLIENTS, 1), (True, 1, 100)):
        speed = served(texts, embeddings=embeddings, clients=clients, batch=batch)
        ratio = f", {speed / peer:.1f} times the peer" if peer else ""
        print(f"{embeddings=}, {clients=}, {batch=}: {speed:,.1f} posts a second{ratio}")


if __name__ == "__main__":
    main()
