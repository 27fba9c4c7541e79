"""Codebooks: what raters are asked, and which answers they may give."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import label_key, truth
from ugcmill.core.formats.toml import parse_toml
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL, Answers, listed_labels
from ugcmill.core.settings import OneOrMany

BUILT_IN = ("ugc", "insults", "valence", "cause")
KEYS = "1234567890abcdefghjklmopqrtvwxyz"  # less i, n, s and u, which the rating page uses
# Columns of sheets and exports, which also have a column for each question.
_RESERVED = re.compile(
    "id|item|task|text|story|parent_text|rater|worker|annotator|note|explanation|consensus|votes"
    "|state|test|train_ok|site|lang|group|seconds|channel|cast_at|counted|gold_question"
)


def _as_text(value: Any) -> Any:
    """Make a string of a label that is written as 2 or true."""
    return str(value).lower() if isinstance(value, int) else value


def _joined(value: Any) -> Any:
    """Make one string of a multiple-choice answer that is written as a list."""
    is_list = isinstance(value, list)
    return LABEL_SEPARATOR.join(str(_as_text(e)) for e in value) or NO_LABEL if is_list else value


_Label = Annotated[str, BeforeValidator(_as_text), Field(min_length=1)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _known_settings(cls, given: Any) -> Any:
        known = list(cls.model_fields)
        for name in given if isinstance(given, dict) else ():
            if name not in known:
                close = difflib.get_close_matches(name.lower(), known, 1)
                hint = f"did you mean {close[0]}?" if close else f"known are {', '.join(known)}"
                raise ValueError(f'there is no setting "{name}" here; {hint}')
        return given


def _no_repeats(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f'the {what} "{name}" is there {count} times; keep one')


class Choice(_Part):
    label: _Label
    title: str = ""
    help: str = ""
    examples: Annotated[tuple[str, ...], OneOrMany] = ()

    @property
    def caption(self) -> str:
        return self.title or self.label


_BareLabel = BeforeValidator(lambda value: value if isinstance(value, dict) else {"label": value})


class Question(_Part):
    name: str
    prompt: str = Field(min_length=1)
    choices: tuple[Annotated[Choice, _BareLabel], ...]
    only_if: dict[str, _Label] = {}
    ordered: bool = False  # the choices are steps on a scale
    multiple: bool = False  # a rater ticks any number of the choices

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", self.name):
            raise ValueError(f'write the name "{self.name}" in lower case, like insult_object')
        if _RESERVED.fullmatch(self.name):
            raise ValueError(f'"{self.name}" is a column of the exports; choose another name')
        if not 2 <= len(self.choices) <= len(KEYS):
            raise ValueError(f"a question needs 2 to {len(KEYS)} choices")
        _no_repeats("label", map(label_key, self.labels))
        if self.multiple and self.ordered:
            raise ValueError("a scale has one answer; drop either multiple or ordered")
        for label in self.labels if self.multiple else ():
            if label_key(label) == NO_LABEL or re.search(r"[;,|\[\n]", label):
                raise ValueError(
                    f'rename "{label}": with multiple, ticking nothing means "{NO_LABEL}", '
                    "and ; , | and [ set labels apart"
                )
        return self

    @property
    def labels(self) -> list[str]:
        return [choice.label for choice in self.choices]

    def applies(self, answers: Answers) -> bool:
        """Say whether it is asked, after these answers to the earlier questions."""
        given = ((label, answers.get(name, "")) for name, label in self.only_if.items())
        return all(label in (answer, *answer.split(LABEL_SEPARATOR)) for label, answer in given)

    def chosen(self, answer: str | None) -> list[str]:
        """List the labels in an answer."""
        if answer is None or (self.multiple and answer == NO_LABEL):
            return []
        return answer.split(LABEL_SEPARATOR) if self.multiple else [answer]

    def answer(self, labels: Collection[str]) -> str:
        """Join labels into an answer, in the order of the choices."""
        return LABEL_SEPARATOR.join(each for each in self.labels if each in labels) or NO_LABEL

    def caption(self, answer: str) -> str:
        """Put an answer in the words that raters saw."""
        captions = (self.choices[self.labels.index(each)].caption for each in self.chosen(answer))
        return ", ".join(captions) or "None of these"

    def read(self, typed: str) -> str:
        """Give the answer that someone meant, who may have typed titles in place of labels."""
        if not (self.multiple and typed.strip()):
            return self._read_label(typed)
        if label_key(typed) in (NO_LABEL, "none of these"):
            return NO_LABEL
        titles = {label_key(choice.caption) for choice in self.choices}  # which may hold commas
        listed = (e for p in listed_labels(typed) for e in _split_unless(p, titles) if e.strip())
        return self.answer([self._read_label(each) for each in listed])

    def _read_label(self, typed: str) -> str:
        known = {label_key(choice.caption): choice.label for choice in self.choices}
        known |= {label_key(label): label for label in self.labels}
        key = label_key(typed)
        # Excel turns "true" into WAHR. A number stays a number: 1 is no yes.
        meant = {truth(name): label for name, label in known.items() if name.isalpha()}
        said = truth(key) if key.isalpha() else None
        if label := known.get(key) or (None if said is None else meant.get(said)):
            return label
        problem = f'"{typed[:40]}" is no answer to {self.name}' if key else f"{self.name} is empty"
        how = f'"{NO_LABEL}", or with ; between them any' if self.multiple else "one"
        raise ValueError(f"{problem}; write {how} of: {', '.join(self.labels)}")


def _split_unless(part: str, titles: Collection[str]) -> list[str]:
    return [part] if label_key(part) in titles else part.split(",")


class GoldQuestion(_Part):
    text: str = Field(min_length=1)
    answers: dict[str, Annotated[_Label, BeforeValidator(_joined)]]
    explanation: str = Field(min_length=1)
    story: str | None = None
    parent_text: str | None = None


class Codebook(_Part):
    title: str = Field(min_length=1)
    instructions: str = ""
    context: Annotated[tuple[Literal["story", "parent"], ...], OneOrMany] = ()
    editorial: bool = False  # samples include editorial blocks
    questions: tuple[Question, ...]
    gold: tuple[GoldQuestion, ...] = ()

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if not self.questions:
            raise ValueError("add at least one [[questions]] section")
        _no_repeats("question", (question.name for question in self.questions))
        earlier: dict[str, list[str]] = {}
        for question in self.questions:
            if question.name == "label" and earlier:
                raise ValueError('only the first question may be named "label"')
            for name, label in question.only_if.items():
                if label not in earlier.get(name, ()):
                    raise ValueError(
                        f'only_if of {question.name}: no earlier question "{name}" has the label '
                        f'"{label}"'
                    )
            earlier[question.name] = question.labels
        for number, gold in enumerate(self.gold, 1):
            try:
                self.read(gold.answers)
            except ValueError as error:
                raise ValueError(f"gold {number}: {error}") from None
        return self

    def question(self, name: str | None) -> Question:
        """Give the named question, or the first."""
        for question in self.questions:
            if name in (None, question.name):
                return question
        names = ", ".join(question.name for question in self.questions)
        raise UgcmillError(f'The codebook has no question "{name}". Its questions are: {names}.')

    def passes(self, answers: Answers, key: Answers) -> bool:
        """Say whether a gold question was answered right. On a scale, one step off is no miss."""
        return answers.keys() == key.keys() and all(
            abs(q.labels.index(answers[q.name]) - q.labels.index(key[q.name])) <= 1
            if q.ordered
            else answers[q.name] == key[q.name]
            for q in self.questions
            if q.name in key
        )

    def single_choices(self, answers: Answers) -> dict[str, str]:
        """Restate each choice of a multiple-choice question as a question with yes or no."""
        single = dict(answers)
        for question in self.questions:
            if question.multiple and question.name in answers:
                ticked = question.chosen(single.pop(question.name))
                single |= {f"{question.name} {e}": str(e in ticked) for e in question.labels}
        return single

    def read(self, typed: Mapping[str, str], *, strict: bool = True) -> dict[str, str]:
        """Read a label for each question that applies, or raise a ValueError that says why not.

        Without `strict`, an answer to a question that does not apply is passed over.
        """
        answers: dict[str, str] = {}
        for question in self.questions:
            given = typed.get(question.name, "")
            if question.applies(answers):
                answers[question.name] = question.read(given)
            elif given and strict:
                raise ValueError(f"leave {question.name} empty unless {condition(question)}")
        return answers


def condition(question: Question) -> str:
    """Say in words when a follow-up question is asked."""
    return " and ".join(f"{name} is {label}" for name, label in question.only_if.items())


def built_in_source(name: str) -> str:
    """Read the TOML of a built-in codebook."""
    return (files("ugcmill.annotate.gold") / "codebooks" / f"{name}.toml").read_text("utf-8")


@lru_cache(maxsize=32)
def parse_codebook(source: str, name: str = "The codebook") -> Codebook:
    """Read and check a codebook's TOML. An error calls it `name`."""
    try:
        return Codebook.model_validate(parse_toml(source, name))
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(str(at + 1) if isinstance(at, int) else at for at in problem["loc"])
        reason = {
            "missing": "this is missing; add it",
            "tuple_type": "this should be a list; write its heading in [[double brackets]]",
        }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        message = ": ".join(filter(None, (name, place, reason)))
        raise UgcmillError(" ".join(message.split())) from None  # it may quote a line break
