"""What the heading of a column, or the name of a URL's parameter, says of its values."""

import re
from functools import lru_cache

from ugcmill.core.privacy.people import NAME
from ugcmill.core.text.tokens import words

_COLUMNS = {
    "[email]": r"e?mail|correo|courriel",
    "[phone]": r"phone|tel|telephone|telefon\w*|mobile|cell|fax|handy|movil",
    "[ip]": r"ip",
    "[address]": r"address|adresse|anschrift|direccion|street|strasse|post ?code|zip|plz",
    "[birthdate]": r"dob|birth ?(?:date|day)?|geburts\w+|naissance|nacimiento",
    "[account]": r"iban|account (?:number|no)|konto\w*",
    "[card]": r"card (?:number|no)|credit card|kreditkarte\w*",
    "[id]": r"passport|ssn|dni",
}
_PERSON_COLUMN = re.compile(
    r"(?:(?:first|last|full|given|family|real|display|screen|user|nick|sur|vor|nach|customer|client"
    r"|contact|reviewer|author|agent|employee|guest|member|patient|respondent|kunden) ?)?name"
    r"|customer|kunde|reviewer|user|agent|assignee|employee|handle|nom|prenom|nombre|apellidos?"
    r"|(?:customer|client|user|member|patient|author|reviewer|kunden) ?(?:id|number|no|nummer|nr)"
)


@lru_cache(maxsize=256)
def stand_in_for(column: str) -> str | None:
    """Give the stand-in for every value under this heading, or None if it is not personal."""
    heading = " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)))
    for stand_in, pattern in _COLUMNS.items():
        if re.search(
            rf"\b(?:{pattern})(?: (?:address|adresse|number|no|nr|code|line)|\d| \d)*$", heading
        ):
            return stand_in
    return NAME if _PERSON_COLUMN.fullmatch(heading) else None
