"""What is particular to PostgreSQL, and moving there and back."""

import random
import tomllib

import pytest
import sqlalchemy as sa
from alembic import command
from hypothesis import given
from hypothesis import strategies as st

from tests.gold_support import make_set
from tests.moderation_support import import_rows, models_fixture, stored  # noqa: F401
from tests.servers.forum import page, post, posts
from tests.storage_support import URL, Mill
from ugcmill.annotate.run import annotate
from ugcmill.core.errors import UgcmillError
from ugcmill.core.query import Query
from ugcmill.core.settings import save_settings
from ugcmill.storage.database import REVISION
from ugcmill.storage.migrations import alembic_config
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.schema import metadata
from ugcmill.storage.store import connect, open_store
from ugcmill.upkeep.forget import files_beside, forget
from ugcmill.upkeep.move import move


def every_row(folder):
    with open_store(folder) as corpus, corpus.database.read() as connection:
        return {
            table.name: connection.execute(sa.select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }


def test_a_corpus_moves_there_and_back_whole(postgres, models, tmp_path):
    mill = Mill(tmp_path)
    mill.run({URL: page(posts(1, 4))})
    mill.run({URL: page([post(1, "Größe, you idiot 😀"), *posts(2, 5)])})
    annotate(tmp_path)
    with open_store(tmp_path) as corpus:
        make_set(corpus, 3, ["ann"])
    before = every_row(tmp_path)
    assert all(before[name] for name in ("pages", "versions", "annotations", "gold_raters"))

    for destination in (postgres.fresh(), "sqlite"):
        assert move(tmp_path, destination).blocks == len(before["blocks"])
        settings = tomllib.loads((tmp_path / "corpus.toml").read_text())
        assert settings.get("database", "sqlite") == destination
        assert every_row(tmp_path) == before
        assert len(mill.blocks(search="grösse")) == 1
        mill.run({f"http://{destination[:6]}.example/": "<p>New rows get new numbers.</p>"})
        before = every_row(tmp_path)
    assert (tmp_path / "moved-1.sqlite").exists()


def test_forget_reaches_the_copies_that_moves_left(postgres, tmp_path):
    Mill(tmp_path).run({URL: page([*posts(1, 2), post(3, "My zyxwombat leaks.", author="Ann")])})
    move(tmp_path, address := postgres.fresh())
    move(tmp_path, "sqlite")
    file = tmp_path / "moved-1.sqlite"
    assert forget(tmp_path, lambda plan: False, author="Ann") is None
    assert b"zyxwombat" in file.read_bytes()

    assert forget(tmp_path, lambda plan: True, author="Ann").old_copies == (str(file), address)
    assert not any(b"zyxwombat" in path.read_bytes() for path in tmp_path.glob("*.sqlite*"))
    for location in (file, address):
        with connect(location) as database, database.read() as connection:
            assert len(list(select_blocks(connection, Query()))) == 2
    assert files_beside(tmp_path) == []


def test_forget_spares_another_corpus_and_reports_a_copy_that_it_cannot_reach(postgres, tmp_path):
    for name in ("a", "b"):
        Mill(tmp_path / name).run({URL: page([*posts(1, 2), post(3, "It leaks.", author="Ann")])})
    move(tmp_path / "b", reused := postgres.fresh())
    save_settings(tmp_path / "a", {"old_databases": [f"{postgres.url}nope", reused]})
    with pytest.raises(UgcmillError, match=r"may remain in an old copy.*does not exist"):
        forget(tmp_path / "a", lambda plan: True, author="Ann")
    assert [len(stored(tmp_path / name)) for name in ("a", "b")] == [2, 3]


def test_nothing_is_overwritten_or_hidden(postgres, tmp_path):
    for name in ("a", "b"):
        Mill(tmp_path / name).run({URL: page(posts(1, 3))})
    move(tmp_path / "a", address := postgres.fresh())
    with pytest.raises(UgcmillError, match="already holds a corpus"):
        move(tmp_path / "b", address)
    assert len(stored(tmp_path / "b")) == 3
    save_settings(tmp_path / "b", {"database": postgres.fresh()})
    with pytest.raises(UgcmillError, match="ugcmill move"):
        stored(tmp_path / "b")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("postgresql://ann:s3cret@127.0.0.1/x", "PGPASSWORD"),
        ("mysql://127.0.0.1/x", "postgresql://user@host/name"),
        ("postgresql://127.0.0.1:port/x", "5432"),
        ("{url}nope", "does not exist"),
        ("{url}?options=-csearch_path%3Dinformation_schema", "tables that are no corpus"),
    ],
)
def test_a_wrong_address_gets_its_cause(postgres, tmp_path, address, cause):
    save_settings(tmp_path, {"database": address.format(url=postgres.url)})
    with pytest.raises(UgcmillError, match=cause) as error, open_store(tmp_path, create=True):
        pass
    assert "s3cret" not in str(error.value) and "\n" not in str(error.value)


def test_what_is_forgotten_is_in_no_table_or_index_file(postgres, tmp_path):
    postgres.set_up(tmp_path)
    mill, secret = Mill(tmp_path), post(2, "I keep a zyxwombat at home.", author="Ann Zyxname")
    mill.run({URL: page([post(1), secret, post(3)])})

    def traces():
        postgres.sql("CHECKPOINT")
        files = (postgres.folder / "data/base").glob("*/*")
        return [path for path in files if b"zyxwombat" in path.read_bytes()]

    assert traces()
    forget(tmp_path, lambda loss: True, author="ann zyxname")
    mill.run({URL: page([post(1), secret, post(3)])})
    assert (len(mill.blocks()), traces()) == (2, [])


WORDS = ["a", "b", "ab", "Tür", "don't", "e-mail", "C++", "c", "电池", "мой", "x_y", "3.5", "ÉTÉ"]


@pytest.fixture(scope="module")
def finders(postgres, tmp_path_factory):
    chance = random.Random(0)
    texts = {" ".join(chance.choices(WORDS, k=chance.randint(1, 9))) for _ in range(150)}
    here, there = (tmp_path_factory.mktemp("search") / "corpus" for _ in range(2))
    postgres.set_up(there)
    for folder in (here, there):
        import_rows(folder, [{"text": text} for text in sorted(texts)])
    with open_store(here) as one, open_store(there) as other:
        yield one.database, other.database


_WORD = st.sampled_from([*WORDS, "tur", "ete", "mail", "池", "МОЙ", "x"])
_PHRASE = st.tuples(st.lists(_WORD, min_size=1, max_size=2), st.sampled_from(["", "*"])).map(
    lambda parts: '"{}"{}'.format(" ".join(parts[0]), parts[1])
)
_NEAR = st.tuples(
    st.sampled_from(["don't", '"a b"']), st.integers(0, 3), st.sampled_from(["电池", "tur"])
).map(lambda parts: "{} NEAR/{} {}".format(*parts))


@given(
    st.recursive(
        _PHRASE | _NEAR,
        lambda part: st.tuples(part, st.sampled_from(["AND", "OR", "NOT"]), part).map(
            lambda parts: f"({' '.join(parts)})"
        ),
        max_leaves=4,
    )
)
def test_both_databases_find_the_same(finders, expression):
    found = []
    for database in finders:
        with database.read() as connection:
            found.append([b.id for b in select_blocks(connection, Query(search=expression))])
    assert found[0] == found[1]


def test_odd_and_huge_values_are_stored(postgres, tmp_path):
    postgres.set_up(folder := tmp_path / "corpus")
    endless = " ".join(f"w{number}x" for number in range(130_000))
    name = "".join(map(str, range(3000)))
    import_rows(folder, [{"text": "a\0b c", "author": "x"}, {"text": endless, "author": name}])
    assert [block.text for block in stored(folder, search="w5x")] == [endless]
    assert len(stored(folder, search="c")) == 1


def test_forget_says_when_an_open_reader_keeps_the_bytes(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr("ugcmill.storage.postgres.SCRUB_SECONDS", 0.2)
    postgres.set_up(tmp_path)
    Mill(tmp_path).run({URL: page(posts(1, 30))})
    postgres.sql("ANALYZE")
    with open_store(tmp_path) as corpus, corpus.database.read() as reader:
        reader.execute(sa.select(1))
        with pytest.raises(UgcmillError, match="older transaction"):
            forget(tmp_path, lambda loss: True, site="a.example")
    forget(tmp_path, lambda loss: True, site="a.example")
    assert (
        postgres.sql("SELECT attname FROM pg_stats WHERE attname IN ('author', 'own_text')") == []
    )


def test_a_corpus_that_is_open_elsewhere_does_not_move(postgres, tmp_path):
    Mill(tmp_path).run({URL: page(posts(1, 3))})
    for destination in (postgres.fresh(), "sqlite"):
        with open_store(tmp_path), pytest.raises(UgcmillError, match="has the corpus open"):
            move(tmp_path, destination)
        if destination == "sqlite":  # a log that some crash left behind
            (tmp_path / "corpus.sqlite-wal").write_bytes(b"stale")
        move(tmp_path, destination)
        assert not (tmp_path / "corpus.sqlite-wal").exists() and len(stored(tmp_path)) == 3


def test_whoever_upgrades_a_corpus_its_owner_keeps_all_of_it(postgres):
    postgres.sql("CREATE ROLE keeper LOGIN; CREATE ROLE guest LOGIN IN ROLE pg_read_all_data")
    postgres.sql("CREATE SCHEMA kept AUTHORIZATION keeper")
    address = f"{postgres.url}?options=-csearch_path%3Dkept"
    with connect(address.replace("tester", "keeper")) as database, database.write() as connection:
        command.upgrade(alembic_config(connection), "0001")
    with (
        connect(address.replace("tester", "guest")) as database,
        pytest.raises(UgcmillError, match="as its owner, keeper"),
    ):
        database.migrate()
    with connect(address) as database:  # an administrator
        database.migrate()
        assert database.revision() == REVISION
        assert database.ask("SELECT current_user") == "tester"
    owners = "SELECT DISTINCT pg_get_userbyid(relowner) FROM pg_class"
    assert postgres.sql(f"{owners} WHERE relnamespace = 'kept'::regnamespace") == [("keeper",)]
