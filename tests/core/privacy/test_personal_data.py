"""Masking of what needs no knowledge of a thread's writers.

The posts_*.txt files hold made-up, model-labelled posts, one a line after its language. In them,
{c|...} is contact, payment or identity data, {n|...} a private name and {k|...} a look-alike.
"""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.core.privacy.mask import PSEUDONYM, Mask
from ugcmill.core.privacy.names import Names
from ugcmill.core.privacy.people import recased
from ugcmill.core.privacy.publisher import Publisher
from ugcmill.core.privacy.spans import Span, merged, moved, replaced

MASK = Mask(b"key")


def masked(text, mask=MASK):
    return PSEUDONYM.sub("§", mask.text(text, "a.example"))


def labelled(line):
    text, items = "", []
    for at, part in enumerate(re.split(r"\{([cnk]\|[^}]*)\}", line[3:].replace("\\n", "\n"))):
        if at % 2:
            items.append((part[0], range(len(text), len(text) + len(part) - 2)))
        text += part[2:] if at % 2 else part
    return text, items


@pytest.mark.parametrize(
    ("part", "mask", "data", "names", "look_alikes"),
    [
        ("tuning", MASK, 0.98, 0.9, 0.01),
        ("held_out", MASK, 0.98, 0.9, 0.01),
        ("untidy", Mask(b"key", names=Names(by_customers=True)), 0.95, 0.85, 0.02),
    ],
)
def test_the_labelled_posts_are_masked_and_their_look_alikes_are_not(
    part, mask, data, names, look_alikes
):
    total, hidden = Counter(), Counter()
    for line in Path(__file__).with_name(f"posts_{part}.txt").read_text("utf-8").splitlines():
        text, items = labelled(line)
        gone = {at for start, end, _ in mask.spans(text, "a.example") for at in range(start, end)}
        for kind, places in items:
            letters = [at in gone for at in places if text[at].isalnum()]
            total[kind] += 1
            hidden[kind] += any(letters) if kind == "k" else all(letters)
    print(part, {kind: f"{hidden[kind]} of {total[kind]}" for kind in total})
    assert hidden["c"] >= data * total["c"] > 0
    assert hidden["n"] >= names * total["n"] > 0
    assert hidden["k"] <= look_alikes * total["k"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("jane dot roe at example dot com is mine", "[email] is mine"),
        ("Try jane.roe at example.com", "Try [email]"),
        ("メールはjane@example.comです", "メールは[email]です"),
        ("電話は０９０－１２３４－５６７８です。担当の山田太郎さん", "電話は[phone]です。担当の[name]さん"),
        ("I gave them 2025550187 twice", "I gave them [phone] twice"),
        ("Find me on instagram: jane_roe88 or IP 203.0.113.7", "Find me on instagram: [handle] or IP [ip]"),
        ("to de89370400440532013000 please", "to [account] please"),
        ("4111 1111 1111 1111 exp 04/28 cvv 123", "[card] exp [card] cvv [card]"),
        ("Reisepass mit der Nummer C01X00T47", "Reisepass mit der Nummer [id]"),
        ("ich bin am 3.4.1981 geboren", "ich bin am [birthdate] geboren"),
        ("I live at 14 Elm Road, Leeds LS1 4AB.", "I live at [address]."),
        ("in der Berliner Straße 12, 10115 Berlin.", "in der [address]."),
        ("Sarah, our flight attendant, was lovely", "[name], our flight attendant, was lovely"),
        ("As Peter Quill said in his review", "As [name] said in his review"),
        ("Herr Roth und Frau Beispiel", "Herr [name] und Frau [name]"),
        ('I got a "no." Mr Jo Roe left.', 'I got a "no." Mr [name] left.'),
        ("Ich habe Herrn Roth Bescheid gesagt", "Ich habe Herrn [name] Bescheid gesagt"),
        ("I, Jane Roe, will never fly again", "I, [name], will never fly again"),
        ("Great lounge. - Jane Roe, Leeds", "Great lounge. - §, Leeds"),
        ("hi its gemma hartley here", "hi its [name] here"),
        ("mein name ist anke voß und ich warte", "mein name ist [name] und ich warte"),
        ("my daughter ellie cut her hand", "my daughter [name] cut her hand"),
        ("frau kowalski war super", "frau [name] war super"),
        ("Habe mit Tobias Krenz telefoniert", "Habe mit [name] telefoniert"),
        ("Mail a@b.example, Hannah Brightwell knows", "Mail [email], [name] knows"),
        ("No refund, so Brenda hung up", "No refund, so [name] hung up"),
        ("Gracias Xavi, Laia y Borja", "Gracias [name], [name] y [name]"),
        ("cuenta ES91 2100 0418 4502 0005 1332 por favor", "cuenta [account] por favor"),
        ("sur FR00 1027 8060 4100 0204 1500 174 svp", "sur [account] svp"),
        ("4111 1111 1111 1111 caduca 11/28, crypto 552", "[card] caduca [card], crypto [card]"),
        ("went to 22b wharfedale cres, harrogate hg2 0ap instead", "went to [address] instead"),
        ("at 118 Lordship Lane, London SE22 8HD.", "at [address]."),
        ("to 88 Kingsway, Hove BN3 4QT in May", "to [address] in May"),
        ("in die schillerstr. 4, 04109 leipzig", "in die [address]"),
        ("au 102 avenue de la république 93300 aubervilliers", "au [address]"),
        ("en Carrera 15 # 93-47 apto 502", "en [address]"),
        ("@united @AmericanAir @jane", "@united @AmericanAir @§"),
    ],
)  # fmt: skip
def test_personal_data_gets_a_stand_in(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize("lang", ["en", "de", "ja", None])
@pytest.mark.parametrize(
    "number", ["06 39 98 12 34", "0171 3920012", "612 345 678", "07911 123456"]
)
def test_a_national_number_is_masked_in_any_language(number, lang):
    assert MASK.text(f"Hm, {number}?", "a.example", lang) == "Hm, [phone]?"


@pytest.mark.parametrize(
    "text",
    [
        "It was not for sale at any point in time, and I bought it at example.com",
        "Version 1.2.3.4 on 192.168.1.1, Chrome 120.0.6099.109",
        "S/N 5105105105105100, and I paid 123 456 789 IDR",
        "Instagram is broken. Facebook: terrible",
        "It has 2 Hard Drive bays. Sitzplatz 12 war frei.",
        "My Husband Loves It",
        "My Son Will Love It",
        "Frau Merkel trinkt Dr Pepper. Thanks, Obama",
        '"Get your facts first." - Dorothy Parker',
        "I really like the LG Gram",
        "I was born in 1981",
        "die frau sagte nichts, and my dr said no",
        "it will mark the end of a 20 minute drive",
        "We had a refund in Victoria",
        'xgrep entry[@type="a"]',
    ],
)
def test_look_alikes_stay(text):
    assert masked(text) == text


def test_the_topic_and_whom_the_publisher_names_stay():
    names = Names(topic=["doctor Zhivago"], publisher=Publisher(article=lambda: "By Ebert"))
    text = "Mr. Ebert liked Dr. Zhivago, unlike Mr. Roe"
    assert masked(text, Mask(b"key", names=names)) == text.replace("Roe", "[name]")


def test_a_name_that_only_starts_like_the_topic_is_masked():
    mask = Mask(b"key", names=Names(topic=["john deere"]))
    assert masked("Mr John Roe likes @JohnDeere", mask) == "Mr [name] likes @JohnDeere"


def test_a_name_that_is_part_of_the_sites_by_chance_is_masked():
    mask = Mask(b"key", names=Names(publisher=Publisher("trustpilot.com", article=lambda: "McLee")))
    assert masked("Mr Rust and Mr Lee", mask) == "Mr [name] and Mr [name]"


def test_a_urls_parameter_is_masked_by_its_name():
    url = MASK.address("https://a.example/r?name=Forums&phone=07911482306&id=123456", "a.example")
    assert PSEUDONYM.sub("§", url) == "https://a.example/r?name=Forums&phone=§&id=123456"


@given(st.text("annßŉİﬁ mr.-\n", max_size=30))
def test_capitals_move_nothing(text):
    assert len(recased(f"mr {text}")) == len(text) + 3


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("Customer Name", "Xiomara Quispe", "§"),
        ("customerEmail", "x at y", "[email]"),
        ("phone_number", "5550142", "[phone]"),
        ("Address line 1", "Rose Cottage", "[address]"),
        ("Date of birth", "1981-03-04", "[birthdate]"),
        ("Product name", "Jane Kettle", "Jane Kettle"),
        ("Phone model", "Pixel 9", "Pixel 9"),
        ("note", "ring 020 7946 0321", "ring [phone]"),
    ],
)
def test_a_tables_own_column_is_masked_by_its_heading_or_its_text(column, value, expected):
    assert PSEUDONYM.sub("§", MASK.cell(column, value, "a.example")) == expected


def test_a_personal_id_becomes_a_pseudonym_and_any_other_stays():
    one, other = (MASK.identifier(f"{name}@example.com", "a.example") for name in "ab")
    assert one != other and PSEUDONYM.fullmatch(one)
    for id_ in ("2025550187", "post-17", "t1_k3x9z", "3f2b8c1e-5a47-4d09-9b1c-020794603210"):
        assert MASK.identifier(id_, "a.example") == id_


def test_offsets_follow_the_text():
    text = "Mail a@b.example or ring 020 7946 0321 about the lid"
    spans = MASK.spans(text)
    shown = replaced(text, spans)
    for part, becomes in [
        ("Mail", "Mail"),
        ("lid", "lid"),
        ("example or ring 020", "[email] or ring [phone]"),
    ]:
        start, end = moved(text.index(part), text.index(part) + len(part), spans)
        assert shown[start:end] == becomes


def test_overlapping_spans_leave_nothing_between_them():
    spans = merged([Span(2, 6, "b"), Span(0, 4, "a"), Span(0, 1, "c"), Span(6, 7, "d")])
    assert replaced("012345678", spans) == "ad78"


PIECES = ("Mr ", "my name is ", "Ann", " Road", "Weg ", "12", "0171 ", "DE89", "passport ", "@", ".", ", ", "\n", "- ", "http://a/", "é", "山田", "٣", "²", " at ", " dot com", "Regards", "İ", "here")  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_a_card_is_masked_whatever_surrounds_it(noise):
    assert "1111" not in MASK.text(f"{noise}; 4111 1111 1111 1111; {noise}", "a.example")


@pytest.mark.parametrize("piece", ["a", "a.", "1 ", "Ann/", "Mr ", "%40"])
def test_a_huge_link_is_masked(piece):
    """With a pattern that is quadratic in the text, this would not end."""
    text = f"http://a.example/{piece * (200_000 // len(piece) ** 2)} ann@mail.example"
    assert Mask(b"key", names=Names(["Ann"])).text(text).endswith(" [email]")


def test_a_bluesky_account_is_masked_in_ids_and_addresses():
    post = "at://did:plc:abcdef123/app.bsky.feed.post/k1"
    url = f"https://a.example/thread?uri={quote(post, safe='')}&depth=100"
    assert "abcdef" not in MASK.identifier(post, "a.example") + MASK.address(url, "a.example")
