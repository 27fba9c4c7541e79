"""Rebuild the encoder's sentiment branch. It needs torch, 6 GB of memory and a quarter of an hour.

python -m scripts.tune_sentiment_branch ../shared/data

Copies of two of the encoder's layers are tuned on the states of the frozen layers below them. For
each token they give two sets of logits: one that is averaged over a text, and one for spans.
Run `scripts.build_sentiment_models` afterwards.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from scripts.sentiment_data import NEUTRAL, Example, training_examples
from ugcmill.classify.features import encoder, encoder_files
from ugcmill.classify.features.encoder_files import HEADS, WIDTH
from ugcmill.classify.features.encoder_graph import branch_graph

LAYERS = 2  # a third gained nothing on held-out rows
EPOCHS = 2
LAYER_RATE, HEAD_RATE = 3.5e-4, 2e-3
BATCH_TOKENS, BATCH_TEXTS = 1500, 96
DROPOUT, SMOOTHING = 0.1, 0.06
REPEATS = {"senti4sd": 2, "forum_posts": 4}
# Of a span's label, where that of a text counts 1. An unlabelled span takes the text's.
SPAN_WEIGHT, NEUTRAL_SPAN_WEIGHT, INHERITED_WEIGHT = 1.0, 0.4, 0.2

Encoded = tuple[np.ndarray, np.ndarray, np.ndarray]  # token ends, top states, states at the fork


class Layer(nn.Module):
    """A BERT layer whose parameters keep the names that they have in the encoder's file."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        super().__init__()
        self.named = {name: nn.Parameter(torch.tensor(array)) for name, array in arrays.items()}
        self.registered = nn.ParameterList(self.named.values())

    def forward(self, states: torch.Tensor, padding: torch.Tensor) -> torch.Tensor:
        query, key, value = (
            self._dense(states, f"attention.self.{part}").unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attention = (query @ key.mT * (WIDTH // HEADS) ** -0.5 + padding).softmax(-1)
        attended = (attention.to(value.dtype) @ value).transpose(1, 2).flatten(2)
        states = self._residual(attended, states, "attention.output")
        inner = nn.functional.gelu(self._dense(states, "intermediate.dense"))
        return self._residual(inner, states, "output")

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self.named[f"{name}.weight"], self.named[f"{name}.bias"]

    def _dense(self, inputs: torch.Tensor, name: str) -> torch.Tensor:
        return nn.functional.linear(inputs, *self._pair(name))

    def _residual(self, inputs: torch.Tensor, skipped: torch.Tensor, name: str) -> torch.Tensor:
        total = skipped + self._dense(inputs, f"{name}.dense")
        return nn.functional.layer_norm(total, [WIDTH], *self._pair(f"{name}.LayerNorm"), 1e-12)


class Branch(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        numbers = range(encoder_files.FORK, encoder_files.FORK + LAYERS)
        self.layers = nn.ModuleList(Layer(encoder_files.read_layer(weights, n)) for n in numbers)
        self.head = nn.Linear(2 * WIDTH, 6)
        nn.init.zeros_(self.head.weight)

    def forward(self, top: torch.Tensor, fork: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        padding = (~real)[:, None, None, :].bfloat16() * -1e4
        states = fork * (torch.rand(len(fork), 1, WIDTH) > DROPOUT) / (1 - DROPOUT)
        for layer in self.layers:
            states = layer(states, padding)
        return self.head(torch.cat([states, top], dim=-1))

    def graph(self) -> bytes:
        """Write the tuned layers and the head as ONNX."""
        layers = [{n: p.detach().numpy() for n, p in each.named.items()} for each in self.layers]
        return branch_graph(layers, *(p.detach().numpy() for p in self.head.parameters()))


def frozen_states(texts: Sequence[str]) -> dict[str, Encoded]:
    """Run the int8 encoder that users run, on the texts that fit into one window."""
    cut = {text: each[0] for text in texts if len(each := encoder.windows(text, [])) == 1}
    kept, windows, found = list(cut), list(cut.values()), {}
    for places, states in encoder.run_trunk(windows):
        for place, top, fork in zip(places, *states, strict=True):
            ends = np.array(windows[place].ends)
            found[kept[place]] = ends, top.astype(np.float16), fork.astype(np.float16)
    return found


def batches(examples: list[Example], states: dict[str, Encoded]) -> Iterator[list[Example]]:
    """Give each epoch's batches, of texts of like length, in random order."""
    chance = random.Random(0)
    for _ in range(EPOCHS):
        epoch: list[list[Example]] = [[]]
        for each in sorted(
            examples, key=lambda e: len(states[e.text][1]) * chance.uniform(1, 1.15)
        ):
            size = len(epoch[-1])
            if size == BATCH_TEXTS or size * len(states[each.text][1]) > BATCH_TOKENS:
                epoch.append([])
            epoch[-1].append(each)
        yield from chance.sample(epoch, len(epoch))


def loss_of(branch: Branch, batch: list[Example], states: dict[str, Encoded]) -> torch.Tensor:
    """Give a batch's loss on whole texts and on labelled spans."""
    shape = len(batch), max(len(states[each.text][1]) for each in batch)
    inputs, real = np.zeros((2, *shape, WIDTH), np.float16), np.zeros(shape, bool)
    labels, token_labels = np.zeros((len(batch), 3), np.float32), np.zeros((*shape, 3), np.float32)
    for row, each in enumerate(batch):
        ends, top, fork = states[each.text]
        inputs[:, row, : len(top)], real[row, : len(top)] = (top, fork), True
        if each.label:
            labels[row] = np.multiply(each.label, 1 - SMOOTHING) + SMOOTHING / 3
        if each.label and not each.spans and max(each.label) == 1:
            token_labels[row, : len(top)] = np.multiply(each.label, INHERITED_WEIGHT / len(top))
        for start, end, label in each.spans:
            tokens = token_labels[row, 1 : len(top) - 1][encoder.tokens_within(ends, (start, end))]
            weight = NEUTRAL_SPAN_WEIGHT if label == NEUTRAL else SPAN_WEIGHT
            tokens[:] = np.multiply(label, weight / max(len(tokens), 1))
    mask = torch.from_numpy(real)
    with torch.autocast("cpu", torch.bfloat16):
        logits = branch(*torch.from_numpy(inputs).float(), mask).float()
    of_texts = (logits[..., :3] * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    fit = (of_texts.log_softmax(-1) * torch.from_numpy(labels)).sum()
    fit += (logits[..., 3:].log_softmax(-1) * torch.from_numpy(token_labels)).sum()
    return -fit / BATCH_TEXTS  # the same for every batch, so that each text weighs the same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with opinions/, texts/ and moderation/")
    examples = training_examples(parser.parse_args().data)
    states = frozen_states(list({each.text: None for each in examples}))
    examples = [e for e in examples if e.text in states for _ in range(REPEATS.get(e.source, 1))]
    torch.manual_seed(0)
    branch = Branch(encoder_files.fetch(encoder_files.WEIGHTS, encoder_files.cache_folder()))
    groups = [
        {"params": branch.layers.parameters(), "lr": LAYER_RATE},
        {"params": branch.head.parameters(), "lr": HEAD_RATE},
    ]
    optimiser, steps = torch.optim.AdamW(groups, fused=True), list(batches(examples, states))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * len(steps)), 1 - step / len(steps))
    )
    for step, batch in enumerate(steps):
        optimiser.zero_grad()
        (loss := loss_of(branch, batch, states)).backward()
        optimiser.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step} of {len(steps)}: loss {loss.item():.2f}", flush=True)
    encoder.SENTIMENT_BRANCH.write_bytes(branch.graph())


if __name__ == "__main__":
    main()
