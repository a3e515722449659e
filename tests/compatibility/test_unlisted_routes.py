"""The documented routes and headers that the OpenAPI schema does not show."""

import pytest

from tests.support.api import Api


@pytest.fixture
def name(admin_api):
    return admin_api.create()


@pytest.fixture
def key(admin_api, name):
    return admin_api.ok("POST", "/keys", {"role": "server", "experiments": [name]})["key"]


@pytest.fixture
def stranger(admin_api):
    with Api(admin_api.url) as api:
        yield api


@pytest.mark.parametrize("version", ["/v1.0", "/v1.1-preview.3", ""])
def test_each_of_personalizers_prefixes(admin_api, stranger, name, key, version):
    stranger.headers["Ocp-Apim-Subscription-Key"] = key
    prefix = f"/personalizer{version}"
    rank = {"actions": [{"id": "a"}], "eventId": "e", "deferActivation": True}
    assert stranger.ok("POST", f"{prefix}/rank", rank)["rewardActionId"] == "a"
    stranger.ok("POST", f"{prefix}/events/e/activate")
    stranger.ok("POST", f"{prefix}/events/e/reward", {"value": 1})
    assert admin_api.report(name)["learned"] == 1


def test_openfeatures_header(stranger, name, key):
    stranger.headers["X-API-Key"] = key
    body = {"context": {"targetingKey": "visitor"}}
    assert stranger.ok("POST", f"/ofrep/v1/evaluate/flags/{name}", body)["key"] == name


@pytest.mark.parametrize("path", ["/", "/docs", "/dashboard", "/dashboard/{name}"])
def test_a_bookmarked_page(sqlite_api, path):
    response = sqlite_api.get(path.format(name=sqlite_api.create()), follow_redirects=True)
    assert response.status_code == 200
    assert response.headers["content-type"].startswith("text/html")
