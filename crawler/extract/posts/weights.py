"""The fitted weights by which the detector makes its choices.

Code only observes signs. What each is worth is in weights.toml, which
scripts/fit_extraction.py fits to labelled pages.
"""

from operator import mul

from ugcmill.core.formats.packaged import packaged_toml

Signs = dict[str, float]  # how far each holds, mostly from 0 to 1

WEIGHTS: dict[str, Signs] = packaged_toml(__package__, "weights.toml")


def weigh(choice: str, signs: Signs) -> float:
    """Add up the signs into log odds, by the weights of one table of weights.toml."""
    total: float = sum(map(mul, map(WEIGHTS[choice].__getitem__, signs), signs.values()))
    return total
