"""Finding a gold set, and reading it with its items, raters and votes."""

from ugcmill.annotate.gold.study import Study
from ugcmill.core.errors import NotFoundError
from ugcmill.core.gold import REVIEW_PREFIX, GoldSet
from ugcmill.storage.database import Connection
from ugcmill.storage.gold import sets, votes
from ugcmill.storage.store import Store


def unlabelled(study: Study) -> str | None:
    """Explain how many items have no label and why, if there are any."""
    waiting, name = sum(not outcome.labels for outcome in study.outcomes), study.gold_set.name
    if not waiting:
        return None
    return (
        f'{waiting:,} of the {len(study.outcomes):,} items of "{name}" have no label. They wait '
        f"for votes, perhaps a new rater's, or for adjudication. See: ugcmill gold status {name}"
    )


def untrainable(corpus: Store, study: Study) -> set[str]:
    """Find the items whose source refused training, at sampling or since."""
    with corpus.database.read() as connection:
        since = sets.opted_out(connection, study.gold_set)
    return since | {item.code for item in study.items if not item.train_ok}


def set_names(corpus: Store) -> list[str]:
    """List the corpus's gold sets."""
    with corpus.database.read() as connection:
        return [gold_set.name for gold_set in sets.all_sets(connection)]


def find_set(connection: Connection, name: str) -> GoldSet:
    """Find a set by name, or raise an error that lists the others."""
    known = {gold_set.name: gold_set for gold_set in sets.all_sets(connection)}
    if name not in known:
        fix = f"The sets are: {', '.join(known)}." if known else "Make one with: ugcmill gold new"
        if name.startswith(REVIEW_PREFIX):
            way = "It starts with your first decision on a flag. Open Review in: ugcmill serve"
            fix = f"{fix} {way}" if known else way
        raise NotFoundError(f'There is no gold set "{name}". {fix}')
    return known[name]


def load_study(connection: Connection, gold_set: GoldSet) -> Study:
    """Read a set's items, raters and votes within a transaction."""
    return Study(
        gold_set,
        sets.items_of(connection, gold_set),
        sets.raters_of(connection, gold_set),
        votes.votes_of(connection, gold_set),
    )


def read_study(corpus: Store, name: str) -> Study:
    """Read the set of that name with its items, raters and votes."""
    with corpus.database.read() as connection:
        return load_study(connection, find_set(connection, name))
