"""Keys, roles, cross-site requests and the content security policy."""

import re

import pytest

from longarm.dashboard.route import PageRoute
from longarm.dashboard.routes import router
from tests.dashboard.reading import errors
from tests.support.api import Api, serving
from tests.support.clock import Clock

PAUSE = {"intent": "pause", "paused_on": "a"}


@pytest.fixture
def visitor(admin_api):
    with Api(admin_api.url) as visitor:
        yield visitor


def sign_in(visitor, key, **request):
    return visitor.post("/dashboard/_sign-in", data={"key": key}, **request)


def new_key(admin_api, role, **limits):
    return admin_api.ok("POST", "/keys", {"role": role, **limits})["key"]


def test_every_route_is_guarded_and_none_is_in_the_schema(admin_api):
    assert {type(route) for route in router.routes} == {PageRoute}
    paths = admin_api.ok("GET", "/openapi.json")["paths"]
    assert not [path for path in paths if path.startswith(("/dashboard", "/docs")) or path == "/"]


@pytest.mark.parametrize("path", ["", "_new", "any", "any/decisions", "any?page=2"])
def test_a_page_asks_for_a_key_and_is_then_returned_to(visitor, admin_api, path):
    form = visitor.get(f"/dashboard/{path}").headers["location"]
    assert form.startswith("/dashboard/_sign-in")
    assert (
        visitor.post(form, data={"key": admin_api.key}).headers["location"] == f"/dashboard/{path}"
    )


@pytest.mark.parametrize("destination", ["//other.example/dashboard/", "https://other.example"])
def test_signing_in_leads_to_no_other_site(visitor, admin_api, destination):
    assert sign_in(visitor, admin_api.key, params={"next": destination}).status_code == 422


def test_the_cookie_is_hidden_from_scripts_and_opens_only_the_dashboard(visitor, admin_api):
    cookie = sign_in(visitor, admin_api.key).headers["set-cookie"]
    assert set(cookie.split("; ")[1:]) == {"HttpOnly", "Path=/dashboard", "SameSite=lax"}
    assert (
        admin_api.key not in visitor.get(f"/dashboard/{admin_api.create()}").raise_for_status().text
    )
    assert visitor.get("/experiments", headers={"Cookie": cookie}).status_code == 401
    visitor.post("/dashboard/_sign-out")
    assert visitor.get("/dashboard/").status_code == 303


def is_let_in(url, token):
    with Api(url) as visitor:
        return visitor.get("/dashboard/", headers={"Cookie": f"longarm_session={token}"}).is_success


@pytest.mark.parametrize("is_stored", [False, True])
def test_the_cookie_is_no_key_and_ends_at_signing_out(visitor, admin_api, is_stored):
    key = new_key(admin_api, "reader") if is_stored else admin_api.key
    token = sign_in(visitor, key).cookies["longarm_session"]
    assert key[-24:] not in token
    assert (
        visitor.get("/experiments", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    )
    assert "wrong" in errors(sign_in(visitor, token))["key"]
    assert is_let_in(admin_api.url, token)
    admin_id = admin_api.ok("POST", "/keys", {"role": "admin"})["id"]
    for forged in (key, f"{token}0", f"{admin_id}.{token.partition('.')[2]}", ".", "x"):
        assert not is_let_in(admin_api.url, forged)
    visitor.post("/dashboard/_sign-out")
    assert not is_let_in(admin_api.url, token)


@pytest.mark.thorough
def test_a_session_works_on_any_replica_until_it_expires_or_its_key_goes(database_url, tmp_path):
    clock = Clock(tmp_path)
    with serving(database_url, admin_key="first") as api:
        revoked = api.ok("POST", "/keys", {"role": "reader"})
        keys = "first", revoked["key"], new_key(api, "reader")
        tokens = [sign_in(api, key).cookies["longarm_session"] for key in keys]
        assert all(is_let_in(api.url, token) for token in tokens)
        api.ok("DELETE", f"/keys/{revoked['id']}")
    with serving(database_url, admin_key="second", clock=clock) as api:
        clock.move(11.9 * 3_600)
        assert [is_let_in(api.url, token) for token in tokens] == [False, False, True]
        clock.move(0.1 * 3_600)
        assert not is_let_in(api.url, tokens[2])


def test_a_key_for_local_decisions_is_made_with_a_tick(admin_api):
    form = {"role": "client", "local": "on"}
    assert "client with local decisions" in admin_api.post("/dashboard/_keys", data=form).text
    refused = admin_api.post("/dashboard/_keys", data=form | {"role": "reader"})
    assert "for client keys" in errors(refused)["local"]


def test_only_an_admin_can_type_a_retention(visitor, admin_api):
    sign_in(visitor, new_key(admin_api, "editor"))
    for path in (f"/dashboard/{admin_api.create()}/settings", "/dashboard/_new?job=other"):
        fields = (
            re.search('<input id="retention_seconds".*?>', one.get(path).text)[0]
            for one in (visitor, admin_api)
        )
        assert ["readonly" in field for field in fields] == [True, False]


def test_behind_tls_the_cookie_is_secure(visitor, admin_api):
    headers = {"Origin": admin_api.url.replace("http", "https")}
    assert "Secure" in sign_in(visitor, admin_api.key, headers=headers).headers["set-cookie"]


def test_a_wrong_key_is_neither_kept_nor_shown_again(visitor):
    response = sign_in(visitor, "not-the-key")
    assert "wrong" in errors(response)["key"]
    assert "not-the-key" not in response.text
    assert not visitor.cookies
    assert visitor.get("/dashboard/", headers={"Authorization": "Bearer no"}).status_code == 401


@pytest.mark.parametrize("role", ["server", "client"])
def test_an_applications_key_sees_nothing(visitor, admin_api, role):
    key = new_key(admin_api, role)
    assert "for applications" in errors(sign_in(visitor, key))["key"]
    assert visitor.get("/dashboard/", headers={"Authorization": f"Bearer {key}"}).status_code == 403


def test_a_reader_reads_its_own_experiments_and_changes_nothing(visitor, admin_api):
    own, other = admin_api.create(seed=918273645), admin_api.create()
    pending = admin_api.act(own)["decision_id"]
    sign_in(visitor, new_key(admin_api, "reader", experiments=[own]))

    paths = ("", own, f"{own}/decisions")
    seen = "".join(visitor.get(f"/dashboard/{path}").raise_for_status().text for path in paths)
    assert own in seen
    for hidden in (other, pending, "918273645", 'name="intent"', "_new"):
        assert hidden not in seen
    for path in (other, f"{other}/decisions", "_new"):
        assert visitor.get(f"/dashboard/{path}").status_code == 403
    for path in (own, "_new"):
        assert visitor.post(f"/dashboard/{path}", data=PAUSE).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_form_from_another_site_is_refused(visitor, admin_api, headers):
    name = admin_api.create()
    sign_in(visitor, admin_api.key)
    for path in (name, "_new", "_sign-in", "_sign-out"):
        assert visitor.post(f"/dashboard/{path}", data=PAUSE, headers=headers).status_code == 403
    assert admin_api.change(name)["paused_on"] is None
    visitor.post(f"/dashboard/{name}", data=PAUSE, headers={"Origin": admin_api.url})
    assert admin_api.change(name)["paused_on"] == "a"


def test_with_no_keys_none_is_asked_for_but_only_on_localhost(sqlite_api):
    assert sqlite_api.get("/dashboard/_sign-in").headers["location"] == "/dashboard/"
    assert sqlite_api.get("/dashboard/").status_code == 200
    assert sqlite_api.get("/dashboard/", headers={"Host": "other.example"}).status_code == 403


@pytest.mark.parametrize("path", ["", "_new", "_sign-in", "missing", "_static/icon.svg"])
def test_the_policy_allows_only_this_servers_own_files(admin_api, path):
    policy = admin_api.get(f"/dashboard/{path}").headers["content-security-policy"]
    sources = dict(directive.split(" ", 1) for directive in policy.split("; "))
    assert set(sources.values()) == {"'self'", "'none'"}
    assert sources["default-src"] == sources["frame-ancestors"] == sources["base-uri"] == "'none'"


def test_the_files_of_the_sign_in_page_need_no_key_and_are_cached(visitor):
    files = set(re.findall(r'"(/dashboard/_static/.+?)"', visitor.get("/dashboard/_sign-in").text))
    assert files
    for file in files:
        etag = visitor.get(file).raise_for_status().headers["etag"]
        assert visitor.get(file, headers={"If-None-Match": etag}).status_code == 304
