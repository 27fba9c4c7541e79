"""The encoder beside sentence-transformers: texts a CPU second on one thread, cosine and memory.

python -m benchmarks.encoder --peer PYTHON

PYTHON is an interpreter that has sentence-transformers. Our figure includes the sentiment branch
and the clauses. Loading is not timed on either side.
"""

import argparse
import json
import os
import resource
import subprocess
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measuring import SHARED, records
from ugcmill.classify.features import encoder, encoder_files

PEER = """
import json, sys, time, numpy, torch, sentence_transformers
torch.set_num_threads(1)
model = sentence_transformers.SentenceTransformer(sys.argv[1], device="cpu")
texts = json.load(sys.stdin)
model.encode(["Ready?"])
began = time.process_time()
vectors = model.encode(texts, normalize_embeddings=True)
numpy.savez(sys.argv[2], vectors=vectors, seconds=time.process_time() - began)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, metavar="PYTHON")
    parser.add_argument("--texts", type=int, default=2000)
    options = parser.parse_args()
    rows = records(SHARED / "data/opinions/tone.jsonl.xz")
    fitting = (row["text"] for row in rows if len(row["text"]) < 250)  # the peer reads all of these
    texts = list(dict.fromkeys(islice(fitting, options.texts)))

    encoder.encode(["Ready?"])
    began = time.process_time()
    vectors = encoder.vectors(texts)
    seconds = time.process_time() - began
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    with TemporaryDirectory() as folder:
        command = [options.peer, "-c", PEER, encoder_files.REPOSITORY, Path(folder, "peer.npz")]
        env = os.environ | {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
        subprocess.run(command, input=json.dumps(texts), text=True, env=env, check=True)
        with np.load(command[-1]) as peer:
            cosines, theirs = (vectors * peer["vectors"]).sum(axis=1), float(peer["seconds"])
    print(f"ugcmill: {len(texts) / seconds:.0f} texts a CPU second, in {megabytes:.0f} MB")
    print(f"sentence-transformers: {len(texts) / theirs:.0f}; ratio {theirs / seconds:.2f}")
    print(f"cosine: mean {cosines.mean():.4f}, least {cosines.min():.4f}")


if __name__ == "__main__":
    main()
