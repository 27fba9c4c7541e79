"""Label Studio's formats: tasks and a labelling configuration out, annotations in."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from ugcmill.annotate.gold.codebook import Codebook
from ugcmill.annotate.gold.sheets import CONTEXT_COLUMNS, context_of
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL, Item


class Annotation(NamedTuple):
    rater: str
    typed: dict[str, str]
    note: str
    seconds: float | None


class Task(NamedTuple):
    item: str
    text: str  # given only if the task did not come from us
    annotations: list[Annotation]


def task(item: Item, codebook: Codebook) -> dict[str, Any]:
    """Label Studio numbers tasks anew, so our code travels in the data."""
    return {"data": {"item": item.code, "text": item.text, **context_of(item, codebook)}}


def config(codebook: Codebook) -> str:
    """Write a codebook as Label Studio's labelling configuration."""
    view = Element("View")
    for part in codebook.context:
        column = CONTEXT_COLUMNS[part]
        SubElement(view, "Header", value=part.capitalize(), size="6")
        SubElement(view, "Text", name=column, value=f"${column}")
    SubElement(view, "Header", value="Text to rate")
    SubElement(view, "Text", name="text", value="$text")
    for question in codebook.questions:
        # Nested views show a follow-up only if all its conditions hold.
        parent = view
        for name, label in question.only_if.items():
            when = {"whenTagName": name, "whenChoiceValue": label}
            parent = SubElement(parent, "View", when, visibleWhen="choice-selected")
        SubElement(parent, "Header", value=question.prompt)
        needed = "false" if question.only_if else "true"
        kind = "multiple" if question.multiple else "single"
        choices = SubElement(
            parent, "Choices", name=question.name, toName="text", choice=kind, required=needed
        )
        for choice in question.choices:
            hint = ". ".join(filter(None, (choice.title, choice.help)))
            SubElement(choices, "Choice", value=choice.label, hint=hint)
        if question.multiple:
            SubElement(choices, "Choice", value=NO_LABEL, hint="None of these")
    SubElement(view, "TextArea", name="note", toName="text", placeholder="Note", maxSubmissions="1")
    indent(view)
    return tostring(view, encoding="unicode")


class _Value(BaseModel):
    choices: list[str | int] = []
    text: list[str] | str = []


class _Result(BaseModel):
    from_name: str = ""
    value: _Value = _Value()


class _User(BaseModel):
    id: int | None = None
    email: str = ""


class _Annotation(BaseModel):
    completed_by: int | str | _User | None = None
    was_cancelled: bool | None = False
    lead_time: float | None = Field(None, allow_inf_nan=False)
    result: list[_Result] = []


_EXPORTED = TypeAdapter(tuple[dict[str, Any], list[_Annotation]])


def rater_name(user: str) -> str:
    """Name the rater for a user, whom an export gives by number or by e-mail address."""
    return f"label-studio-{user}" if user.isdecimal() else user


def read_task(data: Any, annotations: Any, codebook: Codebook) -> Task:
    """Read a task of an export, or raise a ValueError that says what is wrong with it."""
    try:
        fields, made = _EXPORTED.validate_python((data, annotations))
    except ValidationError as error:
        wrong = [part for part in error.errors()[0]["loc"] if isinstance(part, str)]
        raise ValueError(
            f"{wrong[0] if wrong else 'it'} is not as Label Studio writes it; export as JSON again"
        ) from None
    read = [_annotation(one, codebook) for one in made if not one.was_cancelled]
    if code := fields.get("item"):
        return Task(str(code), "", read)
    return Task(str(fields.get("id", "")), str(fields.get("text", "")), read)


def _annotation(made: _Annotation, codebook: Codebook) -> Annotation:
    user = made.completed_by
    named = (user.email or user.id) if isinstance(user, _User) else user
    notes = [result.value.text for result in made.result if result.from_name == "note"]
    note = "\n".join(text if isinstance(text, str) else "\n".join(text) for text in notes)
    rater = rater_name(str(named)) if named else ""
    return Annotation(rater, dict(_answers(made, codebook)), note, made.lead_time)


def _answers(made: _Annotation, codebook: Codebook) -> Iterator[tuple[str, str]]:
    names = [question.name for question in codebook.questions]
    chosen = [result for result in made.result if result.value.choices]
    for result in chosen:
        # In someone's own project, the one choice is the one question, whatever its name.
        name = names[0] if len(names) == len(chosen) == 1 else result.from_name
        if name not in names:
            raise ValueError(f'"{name[:40]}" is no question; they are: {", ".join(names)}')
        if len(result.value.choices) > 1 and not codebook.question(name).multiple:
            raise ValueError(f"{name} has several answers; keep one")
        yield name, LABEL_SEPARATOR.join(map(str, result.value.choices))
