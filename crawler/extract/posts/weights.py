"""The fitted weights by which the detector makes its choices.

Code only observes signs. What each is worth is in weights.toml, which
scripts/fit_extraction.py fits to labelled pages.
"""

import tomllib
from importlib.resources import files
from operator import mul

Signs = dict[str, float]  # how far each holds, mostly from 0 to 1

WEIGHTS: dict[str, Signs] = tomllib.loads(
    files(__package__).joinpath("weights.toml").read_text("utf-8")
)


def weigh(choice: str, signs: Signs) -> float:
    """Add up the signs into log odds, by the weights of one table of weights.toml."""
    total: float = sum(map(mul, map(WEIGHTS[choice].__getitem__, signs), signs.values()))
    return total
