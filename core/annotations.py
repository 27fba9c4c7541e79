"""What an analysis is given, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

WHOLE_POST = ""  # the key of what is said about a post as a whole
THEMES = "themes"  # the analysis whose keys are the names of themes
OWN_QUOTE = "unattributed quote"  # the label of a flag that is for `Post.own_quotes`
UPHELD, DISMISSED = "upheld", "dismissed"


@dataclass(frozen=True, slots=True)
class Post:
    """A text with its context, as analyses and models read it. Only `text` is required."""

    text: str  # the writer's own words, less quotes. Spans are offsets in it
    lang: str | None = None
    story: str = ""  # see `story_of`
    parent_text: str = ""  # of the post that it answers
    categories: tuple[str, ...] = ()  # of its story
    aspect: str = ""  # the thing to be judged, if not the whole text
    # The rest is known for the posts of a corpus.
    number: int | None = None  # its row in the database
    id: str = ""
    thread_id: str = ""
    title: str = ""  # of its thread
    kind: str = ""
    position: int = 0  # in its thread, from 1
    rating: float | None = None
    full_text: str = ""  # with its quotes, if it has any
    own_quotes: str = ""  # those that nobody else wrote; only for an analysis that `reads_quotes`

    @property
    def subject(self) -> str:
        """What the post responds to: its story, or failing that its parent."""
        return self.story or self.parent_text

    @property
    def responds(self) -> bool:
        """Whether it follows an opening or answers a post, and is not just under a title."""
        return self.story != self.title or bool(self.parent_text)


def story_of(title: str | None, opening: str | None) -> str:
    """Join a thread's title and its opening: the article's first passage, or the first post."""
    return "\n".join(filter(None, (title, opening)))


def as_post(given: str | Post) -> Post:
    """Wrap a plain text as a post with no context."""
    return given if isinstance(given, Post) else Post(given)


@dataclass(frozen=True, slots=True)
class Annotation:
    """One thing that an analysis says of a post. A post has at most one for each key."""

    key: str = WHOLE_POST  # a theme, an aspect, a query or a tag's value
    score: float | None = None
    label: str | None = None  # such as the cause of a flag
    span: tuple[int, int] | None = None  # start and end in `Post.text`
    confidence: float | None = None  # that the key applies, where `score` says something else
    flagged: bool = False  # for the whole post only
    words: Sequence[str] | None = None  # of the text, behind the score


class AnalysisKind(StrEnum):
    SCORE = "score"  # exported under `annotations`, and as columns of a table
    FLAG = "flag"  # the same, and its flags go to the review queue
    THEME = "theme"  # exported under `themes`
    TAG = "tag"  # exported under `tags`


class Origin(StrEnum):
    """Who gave an annotation. Where tags of one name disagree, the first of these wins."""

    HAND = "hand"
    GOLD = "gold"
    MODEL = "model"


@dataclass(frozen=True, slots=True)
class AnalysisInfo:
    """What a corpus keeps about an analysis."""

    name: str
    version: str  # changes with anything that changes the results, so that posts are read again
    kind: str = AnalysisKind.SCORE
    threshold: float | None = None  # the score from which it flags
    positive: str = ""  # the labels that a high and a low score mean
    negative: str = ""
    tag: str | None = None  # the name of the tag whose values are its keys
    origin: str = Origin.MODEL


@dataclass(frozen=True, slots=True)
class Result:
    """All that one analysis said of one post, as it is read back."""

    score: float | None
    flagged: bool  # by the model
    cause: str | None
    version: str
    review: str | None  # UPHELD or DISMISSED
    keyed: Sequence[Annotation] = ()  # in the order that the analysis gave them

    @property
    def is_active_flag(self) -> bool:
        """Whether it counts as a flag. A moderator has the last word."""
        return self.review == UPHELD if self.review else self.flagged
