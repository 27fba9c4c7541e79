"""Models that moderate: PULL, insults, relevance, valence and profanity."""

from ugcmill.classify.modelfile import KINDS

# What model files may hold of this package, and the names that they know it by.
KINDS.update(
    {
        name: f"{__name__}.{place}"
        for name, place in {
            "bag": "bags:Bag",
            "bag-scorer": "bags:BagScorer",
            "categories": "categories:CategoryScorer",
            "causes": "causes:CauseScorer",
            "cues": "scoring:CueScorer",
            "first-steps": "multistep:FirstSteps",
            "lift": "pull:LiftScorer",
            "multistep": "multistep:MultistepScorer",
            "profanity": "profanity:ProfanityScorer",
            "relevance": "relevance:Relevance",
            "search": "search:SearchScorer",
            "stacker": "multistep:Stacker",
            "sum": "scoring:SumScorer",
            "term-weights": "hashed:TermWeights",
        }.items()
    }
)
