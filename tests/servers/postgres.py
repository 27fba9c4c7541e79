"""A PostgreSQL server of our own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from tests.servers import free_port


def programs():
    """Debian keeps them off the PATH."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return find_spec("psycopg") and next((Path(path).parent for path in found if path), None)


class Postgres:
    def __init__(self, folder):
        self.folder, self.port, self._numbers = folder, free_port(), count()
        self.url = f"postgresql://tester@127.0.0.1:{self.port}/postgres"

    def run(self, program, *args):
        user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
        if user:
            shutil.chown(self.folder, user)
        command = [programs() / program, "-D", self.folder / "data", *args]
        subprocess.run(command, user=user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self.run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def crash(self):
        self.run("pg_ctl", "stop", "-m", "immediate")

    def sql(self, statement):
        import psycopg

        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def fresh(self):
        """The address of an empty schema, which is quicker to make than a database."""
        name = f"corpus{next(self._numbers)}"
        self.sql(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def set_up(self, corpus):
        corpus.mkdir(parents=True, exist_ok=True)
        (corpus / "corpus.toml").write_text(f'database = "{self.fresh()}"\n')


@contextmanager
def serve_postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        server.run("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.crash()
