"""Here a test that runs on both databases also runs through a pooler."""

import pytest

from tests.support.api import serving
from tests.support.pgbouncer import pgbouncer


@pytest.fixture(params=["sqlite", "postgresql", pytest.param("pooled", marks=pytest.mark.thorough)])
def database_kind(request):
    return request.param


@pytest.fixture(scope="package")
def through_pooler(postgres):
    with pgbouncer(postgres) as through:
        yield through


@pytest.fixture
def database_url(database_url, database_kind, request):
    if database_kind == "pooled":
        url = request.getfixturevalue("postgres").new_database()
        return request.getfixturevalue("through_pooler")(url)
    return database_url


@pytest.fixture(scope="package")
def pooled_api(postgres, through_pooler):
    with serving(through_pooler(postgres.new_database())) as api:
        yield api
