"""Signs of abuse that heed its target and negation: who is insulted, threatened or hated.

Words get their kinds from lists/abuse.toml. A cue's name says what was found and whom it is aimed
at, in any language. Stored models know a cue by its name, so what a name means must never change.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ugcmill.classify.features.lexicon import WORD, Lexicon, fold
from ugcmill.classify.features.preprocess import Cue, Reading

ALL_ABUSE = "profanity+abuse"
GROUP = "(group)"  # stands for the name of any protected group, so that all are treated alike
HARMLESS = "¬"  # before an abusive word that is negated, quoted, or said of a thing or oneself
NEAR = 4  # words

# Which kinds count as abuse, and the strength that their cues are named by.
_STRENGTHS = {
    "slur": "insult",
    "insult": "insult",
    "trait": "trait",
    "name": "name",
    "accusing": "accusation",
    "dehumanising": "rudeness",
    "rude": "rudeness",
}
_SET_PHRASES = {"hostile", "curt", "menace", "bigotry", "counter", "polite", "mocking", "goodwill"}
_COUNTED = _SET_PHRASES | {"swear", "mild", "sexual", "partisan", "you", "your", "slur"}
_SPOKEN = {"hostile", "curt", "menace", "slur"}  # count only outside quotation marks
_PASSABLE = {"filler", "be", "swear", "mild", "group_adjective", "partisan", *_STRENGTHS}
_TARGETS = {
    "you": "you",
    "your": "your",
    "self": "self",
    "group": "person",
    "third": "person",
    "person": "person",
    "they": "them",
    "thing": "thing",
}
_HUMANS = {"you", "your", "third", "they", "person", "group", "slur", "insult"}
_EXCUSES = ("negated", "reported", "at self", "at thing")
_VIOLENCE = ("harm", "force", "harmed")
_CONTEMPT = {*_STRENGTHS, "exclusion", "loathing", "swear"}
_QUOTE_MARK = re.compile('["“”„«»]')
_QUOTATION = re.compile('["“”„«»][^"“”„«»]*["“”„«»]?')
_PIECES = re.compile(rf"({WORD.pattern})|({_QUOTE_MARK.pattern})|([,;:()\[\]–—]|\s-+\s|--|\.\.+)")


class Token(NamedTuple):
    """A word, or a listed phrase."""

    words: Sequence[str]
    kinds: set[str]
    clause: int
    quoted: bool
    capital: bool  # as a name is
    phrase: list[str]  # the set phrase that starts here, whose words keep their own kinds


class _Parse(NamedTuple):
    words: list[list[str]]
    cues: list[Cue]


def aimed_cues(reading: Reading) -> Iterator[Cue]:
    """Find insults, threats and hate, each with its target."""
    return iter(_parse(reading).cues)


def aimed_words(reading: Reading) -> list[list[str]]:
    """Give each sentence's words, with groups unnamed and harmless abuse marked."""
    return _parse(reading).words


@lru_cache(maxsize=4)  # the two above ask in turn
def _parse(reading: Reading) -> _Parse:
    parse, lexicon = _Parse([], []), reading.lexicon(ALL_ABUSE)
    quoted = False
    # A post that is all in quotation marks reports nobody.
    has_frame = bool(WORD.search(_QUOTATION.sub("", reading.text)))
    for sentence in reading.sentences:
        text = sentence.text if has_frame else _QUOTE_MARK.sub(" ", sentence.text)
        tokens, words = _tokens('"' * quoted + text, lexicon), []
        quoted ^= len(_QUOTE_MARK.findall(text)) % 2 == 1
        for at, token in enumerate(tokens):
            aim = None
            counted = token.kinds & (_COUNTED - _SPOKEN if token.quoted else _COUNTED)
            if "hostile" in counted and not _is_addressed(tokens, at):
                counted = counted - {"hostile"} | {"told of hostility"}
            parse.cues.extend(Cue(kind, token.phrase or token.words) for kind in sorted(counted))
            if strength := next((s for k, s in _STRENGTHS.items() if k in token.kinds), None):
                aim = _aim(tokens, at, strength)
                excuse = aim in _EXCUSES and f"{'insult' if strength == 'insult' else 'word'} {aim}"
                parse.cues.append(Cue(excuse or f"{strength} {aim}", token.words))
                if (aim == "at you" and strength != "rudeness") or aim == "as a name":
                    parse.cues.append(Cue("abuse of the reader", token.words))
            if not token.kinds.isdisjoint(_VIOLENCE):
                parse.cues.extend(_violence(tokens, at, english=reading.lang == "en"))
            if "group" in token.kinds:
                parse.cues.extend(_hate(tokens, at))
            if token.kinds & {"group", "group_adjective"}:
                words.append(GROUP if "group" in token.kinds else "(group adjective)")
            else:
                words += [HARMLESS * (aim in _EXCUSES) + word for word in token.words]
        parse.words.append(words)
    return parse


def _tokens(text: str, lexicon: Lexicon) -> list[Token]:
    tokens, clause, quoted = [], 0, False
    for word, quote, _ in _PIECES.findall(text):
        if word:
            capital = word.istitle()
            tokens.append(Token([fold(word)], set(), clause, quoted, capital, []))
        else:
            clause, quoted = clause + (not quote), quoted != bool(quote)
    words = [token.words[0] for token in tokens]
    phrases: dict[int, tuple[int, set[str]]] = {}  # by their start; the longest wins
    for kind, start, end in lexicon.find(words):
        if end == start + 1 or kind in _SET_PHRASES:
            tokens[start].kinds.add(kind)
            tokens[start].phrase.extend(words[start:end] if end > start + 1 else ())
        elif end > phrases.get(start, (0,))[0]:
            phrases[start] = end, {kind}
        elif end == phrases[start][0]:
            phrases[start][1].add(kind)
    joined, reached = list[Token](), 0
    for at, token in enumerate(tokens):
        if at < reached:
            joined[-1].kinds.update(
                () if "clean" in joined[-1].kinds else token.kinds & _SET_PHRASES
            )
        elif at in phrases:
            reached, kinds = phrases[at]
            kept = set() if "clean" in kinds else token.kinds & _SET_PHRASES
            joined.append(token._replace(words=words[at:reached], kinds=kinds | kept))
        else:
            joined.append(token)
    for token, after in pairwise(joined):
        if "group_adjective" in token.kinds and after.kinds & {"person", "insult", "kin"}:
            token.kinds.add("group")
    return joined


def _is_addressed(tokens: Sequence[Token], at: int) -> bool:
    """Say whether a hostile phrase is said to the reader, unlike that in "he should shut up"."""
    token = tokens[at]
    before = [each for each in tokens[max(at - NEAR, 0) : at] if each.clause == token.clause]
    if _any(before, "hedge"):
        return False
    if _any(tokens[at : at + max(len(token.phrase), 1)], "you", "your") or _any(before, "you"):
        return True
    return all(each.kinds & {*_PASSABLE, "urge", "polite"} or each.capital for each in before[-1:])


def _aim(tokens: Sequence[Token], at: int, strength: str) -> str:
    """Say whom or what the abusive word at that place is said of."""
    token = tokens[at]
    if token.quoted:
        return "reported"
    start = at  # of the words such as "not such a complete" that lead up to it
    while start and tokens[start - 1].kinds & {*_PASSABLE, "negation"}:
        if tokens[start - 1].kinds & {"you", "person"}:
            break
        start -= 1
    lead = [each for each in tokens[start:at] if each.clause == token.clause]
    if _any(lead, "negation"):
        return "negated"
    subject = tokens[start - 1] if start else None
    linked = _any(tokens[start:at], "be")
    if subject and subject.clause != token.clause and not linked and "you" not in subject.kinds:
        subject = None
    target = subject and next((t for kind, t in _TARGETS.items() if kind in subject.kinds), None)
    after = [each for each in tokens[at + 1 : at + NEAR] if each.clause == token.clause]
    noun = next((each for each in after if not each.kinds & {"swear", "trait", "rude"}), None)
    if target in ("you", "your"):
        before = [e for e in tokens[max(start - NEAR, 0) : start - 1] if e.clause == token.clause]
        return "reported" if _any(before, "hedge", "negation") else f"at {target}"
    if [each.kinds & {"you", "be"} for each in after[:2]] in ([{"you"}, {"be"}], [{"be"}, {"you"}]):
        return "at you"  # "how stupid are you"
    if strength in ("trait", "rudeness") and noun and noun.kinds & _HUMANS - {"you", "your"}:
        return "at person"
    if target:
        reported = _any(tokens[max(start - NEAR + 1, 0) : start], "hedge") and target != "thing"
        return "reported" if reported else f"at {target}"
    if subject and "hedge" in subject.kinds:
        return "reported"
    if subject and subject.capital and linked:
        return "at a name"
    if not subject and not after and not linked:
        # "Idiot!" addresses someone. "Idiots!", "Pathetic!" and "Shit!" are only exclaimed.
        is_plural = re.search("[^s]s$", token.words[-1])
        is_noun = strength == "insult" or (strength == "name" and "swear" not in token.kinds)
        return "as a name" if is_noun and not is_plural else "exclaimed"
    if strength in ("trait", "rudeness") and (linked or (noun and not noun.kinds)):
        return "of something"
    return "near you" if _any(tokens, "you", "your") else "at large"


def _violence(tokens: Sequence[Token], at: int, *, english: bool) -> Iterator[Cue]:
    """Judge a violent word. It is a threat if it has a human victim, and is intended or urged."""
    token = tokens[at]
    kind = next(kind for kind in _VIOLENCE if kind in token.kinds)
    before = tokens[max(at - 2 * NEAR, 0) : at]
    if not english:  # the order of words is freer, and a verb may hold its subject
        victim, frame = _any(tokens, *_HUMANS), [*before, *tokens[at : at + NEAR]]
    elif kind == "harmed":
        frame = [each for each in before if each.clause == token.clause]
        victim = _is_human(
            frame[::-1], {*_PASSABLE, "urge", "negation", "intent", "exclusion", "harmed"}
        )
    else:
        frame = [each for each in before[-NEAR:] if each.clause == token.clause]
        victim = _is_human(tokens[at + 1 : at + 2 * NEAR], _PASSABLE - {"be"})
    ordered = kind != "harmed" and all("filler" in each.kinds for each in frame)
    if not victim:
        yield Cue(f"{kind} to nobody", token.words)
    elif token.quoted or _any(frame, "negation") or _any(before[-NEAR - 1 :], "hedge"):
        yield Cue("violence disowned", token.words)
    elif ordered or _any(frame, "intent", "urge"):
        yield Cue(f"{kind} meant", token.words)
    else:
        yield Cue(f"{kind} told of", token.words)


def _is_human(tokens: Sequence[Token], passable: set[str]) -> bool:
    """Say whether the first noun among the tokens is a person, or part of one."""
    for at, token in enumerate(tokens):
        if "your" in token.kinds or token.words[0] in ("his", "their"):
            return _any(tokens[at + 1 : at + 3], "kin")
        if token.kinds & _HUMANS:
            return True
        if not token.kinds & {*passable, "kin"}:
            return False
    return False


def _hate(tokens: Sequence[Token], at: int) -> Iterator[Cue]:
    """Find what a sentence says around the name of a protected group."""
    yield Cue("group")
    near = range(max(at - NEAR, 0), min(at + 2 * NEAR, len(tokens)))
    for place in near:
        token = tokens[place]
        for kind in sorted(token.kinds & {*_CONTEMPT, *_VIOLENCE, "polite"}):
            frame = tokens[max(min(at, place) - NEAR + 1, 0) : max(at, place)]
            between = tokens[min(at, place) + 1 : max(at, place)]
            tied = all(each.kinds & {*_PASSABLE, "person", "urge", "they"} for each in between)
            if token.quoted or _any(frame, "negation", "hedge"):
                yield Cue("group, disowned" if kind != "polite" else "group, no praise")
            else:
                what = _STRENGTHS.get(kind, kind) if kind != "dehumanising" else kind
                yield Cue(
                    f"group {'with' if tied else 'near'} {what}", [*tokens[at].words, *token.words]
                )


def _any(tokens: Sequence[Token], *kinds: str) -> bool:
    return any(not token.kinds.isdisjoint(kinds) for token in tokens)
