"""Driving a session the way a front end does."""

from contextlib import contextmanager

from ontoshell.config.settings import Settings
from ontoshell.postgres.connecting import connect
from ontoshell.session.database import Database
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session


@contextmanager
def open_session(dsn, settings=None, **options):
    with Database(dsn, settings or Settings()) as database:
        yield Session(database, SessionOptions(**options))


def rows(session, text, **how):
    with session.run(session.judge(text), **how) as result:
        return [tuple(row) for row in result]


def kill_backend(dsn, pid):
    with connect(dsn) as admin:
        assert admin.execute("SELECT pg_terminate_backend($1, 60000)", [pid]).fetchall() == [(True,)]
