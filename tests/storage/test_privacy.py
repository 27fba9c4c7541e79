import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.storage.privacy import Mask

MASK = Mask(b"key")
ANN = MASK.author("Ann", "a.example")


def test_a_pseudonym_holds_within_a_site_and_a_corpus():
    assert MASK.author(" ann ", "a.example") == ANN
    assert (
        len({ANN, MASK.author("Ann", "b.example"), Mask(b"other").author("Ann", "a.example")}) == 3
    )
    assert MASK.author(None, "a.example") is None


@pytest.mark.parametrize(
    ("text", "lang", "masked"),
    [
        ("Write to ann.b+x@mail.example.org.", "en", "Write to [email]."),
        ("ann [at] mail [dot] org", "en", "[email]"),
        ("It's +44 20 7946 0958, ok?", "en", "It's [phone], ok?"),
        ("Try (212) 555-0142 or 212-555-0143.", "en", "Try [phone] or [phone]."),
        ("About my order, call 2125550142", "en", "About my order, call [phone]"),
        ("Melde dich: 0171 2345678", "de", "Melde dich: [phone]"),
        ("Tel. 030/1234567", "de", "Tel. [phone]"),
        ("@Ann thanks", "en", f"@{ANN} thanks"),
        ("Ann said:\nNo.", "en", f"{ANN} said:\nNo."),
        ("Originally Posted by Ann\nNo.", "en", f"Originally Posted by {ANN}\nNo."),
        ("> Ann wrote: it broke", "en", f"> {ANN} wrote: it broke"),
        ("On Mon, 3 May, Ann <a@b.org> wrote:", "en", f"On Mon, 3 May, {ANN} <[email]> wrote:"),
        ("Just now, Ann said:\nNo.", "en", f"Just now, {ANN} said:\nNo."),
        ("Ann: ↑\nNo.", "en", f"{ANN}: ↑\nNo."),
        ("bob [At] example.com", "en", "[email]"),
        ("See https://a.example/members/ann.12/.", "en", "See [profile]."),
    ],
)
def test_contact_details_and_names_are_masked(text, lang, masked):
    assert MASK.text(text, "a.example", lang) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Order 112-5550142-1234567 never came",
        "Bestellnummer 0301234567",
        "I called about order number 2125550142",
        "My phone shows error 0x80070057 and code 80070057",
        "Model SM-G9910123456, firmware 10.0.19045.3803",
        "On 03.04.2024 at 10:30, and 2024-04-03",
        "My phone cost 1.299.000 or $1,299,000",
        "My phone has 12345678 steps",
        "I got 10 20 30 40 50 points",
        "3 @ 5 euros, 144Hz@1080p",
        "He hits .240/.333/.380",
        "He said:\nNo.",
        "The manual said:\nNo.",
    ],
)
@pytest.mark.parametrize("lang", ["en", "de"])
def test_other_numbers_stay(text, lang):
    assert MASK.text(text, "a.example", lang) == text


def test_a_name_above_a_quote_is_masked_and_a_heading_of_ones_own_is_not():
    masked = MASK.quoting("Ann:\nIt broke.\n\nPros:\nCheap", "Pros:\nCheap", "a.example", "en")
    assert masked == f"{ANN}:\nIt broke.\n\nPros:\nCheap"


@given(st.text("0123456789 +-()/.@ab\n:", max_size=60))
def test_an_address_is_masked_whatever_surrounds_it(noise):
    assert "ann@mail.org" not in MASK.text(f"{noise} ann@mail.org {noise}")
