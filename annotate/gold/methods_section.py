"""A paragraph for the methods section of a paper."""

from collections.abc import Iterator

from ugcmill.annotate.gold.assignment import MISSES_TO_BAR
from ugcmill.annotate.gold.sampling import has_threads, leaking
from ugcmill.annotate.gold.status import QuestionStatus, Status
from ugcmill.annotate.gold.study import State, Study
from ugcmill.annotate.gold.wording import coefficients
from ugcmill.core.formatting import pluralise
from ugcmill.core.gold import MODEL_PREFIX, Channel, Method, Standing


def methods_paragraph(study: Study, figures: Status) -> str:
    """Describe sampling, rating and agreement for the methods section of a paper."""
    parts = (_sample, _rating, _quality, _agreement, _resolution, _models)
    return " ".join(sentence for part in parts for sentence in part(study, figures))


def _sample(study: Study, figures: Status) -> Iterator[str]:
    yield f"We drew {', and then '.join(study.gold_set.draws)}."
    yield "No text occurs twice, and each was frozen at sampling."
    if figures.test_items:
        whole = ", in whole threads" * (has_threads(study.items) and not leaking(study.items))
        yield f"We reserved {pluralise(figures.test_items, 'random item')} for testing{whole}."


def _rating(study: Study, figures: Status) -> Iterator[str]:
    rules, codebook = figures.rules, study.codebook
    cast = list(filter(study.counts, study.votes))
    raters = pluralise(len({vote.rater for vote in cast}), "rater")
    yield f'Under the codebook "{codebook.title}", {raters} cast {pluralise(len(cast), "vote")}.'
    # How others collected imported votes is more than we know.
    if any(vote.channel != Channel.BROWSER for vote in cast):
        imported = sum(vote.channel != Channel.BROWSER for vote in cast)
        yield f"Of these, {imported:,} were imported from spreadsheets or other tools."
    if any(vote.channel == Channel.BROWSER for vote in cast):
        names = {"story": "story", "parent": "parent post"}
        context = " and ".join(names[part] for part in codebook.context)
        seen = f"with its {context}, where it had one" if context else "without context"
        yield f"The rating page showed each text {seen}, and no other votes or model output."
    more = f", and for up to {rules.max_votes} while raters disagreed"
    yield (
        f"We asked for {pluralise(rules.votes, 'vote')} on each item"
        f"{more if rules.max_votes > rules.votes else ''}."
    )
    if figures.votes_missing:
        yield f"Of the planned votes, {figures.votes_missing:,} were not obtained."


def _quality(_: Study, figures: Status) -> Iterator[str]:
    if any(rater.gold_asked for rater in figures.raters):
        yield (
            f"Up to {pluralise(figures.gold_questions, 'gold question')} were mixed in, and raters "
            f"were barred once they had missed {MISSES_TO_BAR} or more and had under "
            f"{figures.rules.bar:.0%} right."
        )
    standings = [rater.standing for rater in figures.raters]
    if barred := standings.count(Standing.BARRED):
        yield f"We discarded the votes of {pluralise(barred, 'barred rater')}."
    if reinstated := standings.count(Standing.REINSTATED):
        yield f"We reinstated {pluralise(reinstated, 'rater')}."


def _agreement(study: Study, figures: Status) -> Iterator[str]:
    measured = [question for question in figures.questions if question.agreement.items]
    if measured:
        yield f"Agreement was measured on each item's first {figures.rules.votes} votes."
    for question in measured:
        (_, percent), *others = coefficients(question.agreement).items()
        listed = ", ".join(f"{name.replace('Ord', 'ord')} {value}" for name, value in others)
        items = pluralise(question.agreement.items, "item")
        yield f'For "{question.prompt}" ({items}), it was {percent}, with {listed}.'


def _resolution(_: Study, figures: Status) -> Iterator[str]:
    rules, states = figures.rules, figures.states
    method = "Majority vote" if rules.method == Method.MAJORITY else "A smoothed Dawid-Skene model"
    yield (
        f"{method}, with a consensus threshold of {rules.threshold:g}, resolved "
        f"{states[State.RESOLVED]:,} of {pluralise(figures.items, 'item')}."
    )
    fates = {
        State.ADJUDICATED: "adjudicated",
        State.DROPPED: "left out on adjudication",
        State.DISPUTED: "left unresolved for a tie or low consensus",
        State.OPEN: "not fully rated",
    }
    for state, fate in fates.items():
        if count := states[state]:
            yield f"Another {pluralise(count, 'item')} {'was' if count == 1 else 'were'} {fate}."
    yield from map(_labels, figures.questions)


def _labels(question: QuestionStatus) -> str:
    counts = ", ".join(f"{label} ({count:,})" for label, count in question.labels.items())
    return f'For "{question.prompt}", the labels are {counts}.'


def _models(_: Study, figures: Status) -> Iterator[str]:
    for model in figures.models:
        yield (
            f"Separately, {pluralise(model.votes, 'item')} were model-labelled by "
            f"{model.name.removeprefix(MODEL_PREFIX)}; none of the figures above includes these."
        )
        for question, found in model.agreement.items():
            if found.alpha is not None:
                yield (
                    f"On {question}, its alpha with people's labels was {found.alpha:.3f} "
                    f"({pluralise(found.items, 'item')})."
                )
