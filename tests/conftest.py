import gc
import os
import uuid

import pytest

# As in the server. With more threads numpy rounds differently, and a replay here would not match.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from tests.support.api import serving
from tests.support.clock import Clock
from tests.support.cluster import CLUSTER_URL, Cluster
from tests.support.postgres import Postgres, find_binaries
from tests.support.requirements import require


def pytest_configure():
    # As in the `longarm` command. At the default, much of the time goes to searching for cycles.
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Leaves every test that needs PostgreSQL to the thorough run."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        is_variant = any(isinstance(one, str) and one == "postgresql" for one in parameters)
        if is_variant or "postgres" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.thorough)


def pytest_collection_finish():
    # Otherwise every full garbage collection walks through all modules and all collected tests.
    gc.freeze()


@pytest.fixture(scope="session")
def postgres():
    require(CLUSTER_URL or find_binaries(), "PostgreSQL")
    with Cluster(CLUSTER_URL) if CLUSTER_URL else Postgres("fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_kind(request):
    """A test that uses this fixture, or `database_url` or `api`, runs once on each database."""
    return request.param


@pytest.fixture
def database_url(database_kind, request, tmp_path):
    """An empty database."""
    if database_kind == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:///{tmp_path / 'longarm.db'}"


@pytest.fixture
def api(database_kind, request):
    """A server that is shared between tests. Each test creates its own experiments on it."""
    return request.getfixturevalue(f"{database_kind}_api")


@pytest.fixture
def clocked_api(database_url, tmp_path):
    """A server for this test alone. `clocked_api.clock.move` ends windows without any waiting."""
    with serving(database_url, clock=Clock(tmp_path)) as api:
        yield api


@pytest.fixture(scope="session")
def sqlite_api(tmp_path_factory):
    with serving(f"sqlite:///{tmp_path_factory.mktemp('shared') / 'longarm.db'}") as api:
        yield api


@pytest.fixture(scope="session")
def postgresql_api(postgres):
    with serving(postgres.new_database()) as api:
        yield api


@pytest.fixture(scope="session")
def admin_api(tmp_path_factory):
    """A shared server that requires keys. The client holds its admin key."""
    database = f"sqlite:///{tmp_path_factory.mktemp('keyed') / 'longarm.db'}"
    with serving(database, admin_key=f"admin-{uuid.uuid4().hex}") as api:
        yield api


@pytest.fixture(scope="session")
def server_url(sqlite_api):
    return sqlite_api.url


@pytest.fixture
def unique_name():
    return f"test-{uuid.uuid4().hex}"
