import asyncio
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from longarm.cli.serving import application
from longarm.common.errors import UnauthorizedError
from longarm.database.connection import Database
from longarm.keys import repository as keys
from longarm.keys.guard import GuardedRoute
from longarm.keys.service import Keyring
from longarm.runtime.engine import Engine
from longarm.server.config import ServerConfig
from tests.support.api import Api, assert_refused, eventually, holding, serving
from tests.support.stored import query

# Patterns of "METHOD path", with 7 for each parameter. A route that is not here is an admin's.
PUBLIC = (
    r"GET /(healthz|readyz|docs.*|dashboard|dashboard/_static/.*)?|\w+ /dashboard/_sign-(in|out)"
    r"|HEAD /(healthz|readyz)|GET /dashboard/7/7"
)
READING = (
    r"GET /(metrics|experiments(/7(/(report|history|changes|decisions|jobs/7))?)?"
    r"|dashboard/(7(/decisions)?)?)|POST /experiments/7/evaluations|\w+ /dashboard/7/evaluation"
)
APPLICATION = (
    r"POST /((act|feedback)(/batch)?|activate|withdraw|upload|ofrep/v1/evaluate/flags(/7)?)"
    r"|POST /private-report(/batch)?|GET /experiments/7/(private-)?policy"
)
ALLOWED = {
    None: [PUBLIC],
    "reader": [PUBLIC, READING],
    "editor": [
        PUBLIC,
        READING,
        r"(PUT|PATCH) /experiments/7|\w+ /dashboard/(_new|7(/arm|/settings)?)",
    ],
    "client": [PUBLIC, APPLICATION],
    "server": [PUBLIC, APPLICATION, r"\w+ /personalizer/.*"],
    "admin": [".*"],
}


@pytest.mark.parametrize("role", ALLOWED)
def test_every_route_with_every_role(admin_api, role):
    routes = [one for one in application(ServerConfig()).routes if one.path != "/openapi.json"]
    assert all(isinstance(route, GuardedRoute) for route in routes)
    paths = {route.path: re.sub("{.*?}", "7", route.path) for route in routes}
    paths["/dashboard/{path:path}"] = "/dashboard/7/7"
    calls = {f"{method} {paths[route.path]}" for route in routes for method in route.methods}

    with holding(
        admin_api, role, *([] if role == "admin" else ["7"]), local=role == "client"
    ) as api:
        api.headers["Origin"] = api.url
        answers = {call: api.request(*call.split()) for call in calls}

    let_in = {call for call, answer in answers.items() if not is_turned_away(call, answer)}
    assert let_in == {call for call in calls if re.fullmatch("|".join(ALLOWED[role]), call)}


def is_turned_away(call, answer):
    if "/_sign-" in call:  # these answer as for a wrong key, or lead to the form, by design
        return answer.status_code == 403
    return answer.status_code in (401, 403) or "_sign-in" in answer.headers.get("location", "")


def test_a_wrong_key_gets_401(admin_api):
    real = admin_api.ok("POST", "/keys", {"role": "reader"})["key"]
    for key in (None, "nonsense", real[:-1], f"{real}0", "longarm_"):
        with Api(admin_api.url, key) as api:
            response = api.get("/experiments")
        assert_refused(response, 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"


def test_a_key_reaches_only_its_experiments(admin_api):
    mine, other = admin_api.create(), admin_api.create()
    foreign = admin_api.act(other, subject="s")
    with holding(admin_api, "server", mine) as server:
        assert server.feedback(server.act(mine), reward=1) == "accepted"
        assert_refused(server.post("/act", json={"experiment": other}), 403, "forbidden")
        assert_refused(server.try_feedback(foreign, reward=1), 403, "forbidden")
        by_subject = {"experiment": other, "subject": "s", "reward": 1}
        assert server.batch("/feedback", [by_subject])[0]["error"]["status"] == 403
    with holding(admin_api, "reader", mine) as reader:
        assert [one["name"] for one in reader.ok("GET", "/experiments")["experiments"]] == [mine]
        for page in ("", "/report", "/history", "/changes", "/decisions", "/jobs/1"):
            assert_refused(reader.get(f"/experiments/{other}{page}"), 403, "forbidden")
    assert admin_api.report(other)["learned"] == 0


def test_a_reader_sees_neither_the_seed_nor_a_way_to_report(admin_api):
    name = admin_api.create(seed=12345)
    settled, _ = admin_api.act_many(name, 2)
    admin_api.feedback(settled, reward=1)
    with holding(admin_api, "client") as client:
        client.act(name, subject=secrets.token_hex(16), request_id=secrets.token_hex(16))
    with holding(admin_api, "reader") as reader:
        assert reader.ok("GET", f"/experiments/{name}")["seed"] is None
        assert '"seed":12345' not in reader.get("/experiments?limit=1000").text
        log = reader.log(name)
    assert [row["decision_id"] for row in log] == [settled["decision_id"], None, None]
    assert (log[2]["subject"], log[2]["request_id"]) == (None, None)
    assert admin_api.ok("GET", f"/experiments/{name}")["seed"] == 12345


def test_a_client_key_does_only_what_is_safe_in_a_public_page(admin_api):
    bounded, unbounded = admin_api.create(feedback={"bounds": [0, 1]}), admin_api.create()
    visitor = secrets.token_hex(16)
    with holding(admin_api, "client") as client:
        decision = client.act(bounded, subject=visitor)
        by_id = {"decision_id": decision["decision_id"], "reward": 1}
        for path, body in [
            ("/act", {"experiment": bounded, "arms": ["mine"]}),
            ("/act", {"experiment": bounded, "subject": "user-42"}),
            ("/act", {"experiment": bounded, "request_id": "0" * 40}),
            ("/act", {"experiment": bounded, "context": {str(n): n for n in range(2000)}}),
            ("/feedback", {"experiment": bounded, "subject": visitor, "reward": 1}),
            ("/feedback", by_id | {"scale": 1e-9}),
            ("/feedback", {"decision_id": client.act(unbounded)["decision_id"], "reward": 1}),
        ]:
            assert_refused(client.post(path, json=body), 403, "forbidden")
        assert client.act(bounded, subject=visitor) == decision
    admin_api.ok("POST", "/feedback", {"experiment": bounded, "subject": visitor, "reward": 1})


@pytest.mark.parametrize("field", ["subject", "request_id"])
def test_a_client_key_never_finds_what_another_role_made(admin_api, field):
    name, names = admin_api.create(), {field: secrets.token_hex(16)}
    private = admin_api.act(name, **names)
    with holding(admin_api, "client") as client:
        assert client.act(name, **names)["decision_id"] != private["decision_id"]
    assert admin_api.act(name, **names) == private


def test_a_key_is_stored_hashed_and_revoked_on_every_replica(admin_api):
    with serving(admin_api.database_url, admin_key="secret") as replica:
        replica.ok("GET", "/keys")
        made = admin_api.ok("POST", "/keys", {"role": "reader", "note": "grafana"})
        key = made.pop("key")
        with Api(replica.url, key) as reader:
            reader.ok("GET", "/experiments")
            assert made in replica.ok("GET", "/keys")["keys"]
            assert key.rpartition("_")[2] not in repr(query(admin_api.database_url, keys.every))
            admin_api.ok("DELETE", f"/keys/{made['id']}")
            eventually(lambda: reader.get("/experiments").status_code == 401)
    assert_refused(admin_api.delete(f"/keys/{made['id']}"), 404, "not_found")


def test_with_no_key_only_this_machine_is_served(sqlite_api):
    for headers in ({"Host": "evil.example"}, {"Host": "127.0.0.1.evil.example"}, {"Host": "["}):
        assert_refused(sqlite_api.get("/experiments", headers=headers), 403, "forbidden", "Host")
    for origin in ("https://evil.example", "http://127.0.0.1:1", "null"):
        response = sqlite_api.post("/act", json={}, headers={"Origin": origin})
        assert_refused(response, 403, "forbidden", "Origin")
        assert "access-control-allow-origin" not in response.headers
    for headers in ({"Host": "localhost:8000"}, {"Host": "[::1]"}, {"Origin": sqlite_api.url}):
        assert sqlite_api.get("/experiments", headers=headers).status_code == 200


def test_the_first_key_closes_an_open_server_and_cannot_lock_its_owner_out(database_url):
    with serving(database_url) as api:
        assert_refused(api.post("/keys", json={"role": "reader"}), 422, "invalid_request", "admin")
        key = api.ok("POST", "/keys", {"role": "admin"})["key"]
        assert api.get("/experiments").status_code == 401
        assert (
            api.get("/experiments", headers={"Authorization": f"Bearer {key}"}).status_code == 200
        )


def test_the_last_admin_key_cannot_be_revoked(database_url):
    with serving(database_url) as anyone:
        first = anyone.ok("POST", "/keys", {"role": "admin"})
        with Api(anyone.url, first["key"]) as admin:
            for _ in ("alone", "beside a key of another role"):
                refused = admin.delete(f"/keys/{first['id']}")
                assert_refused(refused, 409, "last_admin_key", "another first", "LONGARM_ADMIN_KEY")
                admin.ok("POST", "/keys", {"role": "reader"})
            form = {"intent": "revoke", "key": first["id"], f"confirm-{first['id']}": "on"}
            assert "last admin key" in admin.post("/dashboard/_keys", data=form).text
            assert anyone.get("/experiments").status_code == 401

            second = admin.ok("POST", "/keys", {"role": "admin"})
            admin.ok("DELETE", f"/keys/{first['id']}")
    with serving(database_url, admin_key="secret") as owner:
        owner.ok("DELETE", f"/keys/{second['id']}")


def test_a_made_up_key_never_makes_the_server_read_all_keys(admin_api, monkeypatch):
    real, scans = admin_api.ok("POST", "/keys", {"role": "reader"})["key"], []
    every = keys.every
    monkeypatch.setattr(keys, "every", lambda transaction: scans.append(1) or every(transaction))

    async def try_keys(keyring):
        for key_id in (secrets.token_hex(6), "\0", "é" * 12):
            with pytest.raises(UnauthorizedError):
                await keyring.identify(f"longarm_{key_id}_{secrets.token_hex(24)}")
        assert not scans
        assert (await keyring.identify(real)).role == "reader"
        assert scans

    # On a thread of its own, since a browser test may have left a loop running on this one.
    with (
        closing(Engine(Database(admin_api.database_url), [], 10)) as engine,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(asyncio.run, try_keys(Keyring(engine, None, may_be_open=False))).result()


def test_a_page_may_send_tracing_and_caching_headers(tmp_path):
    origin = "https://shop.example"
    with serving(f"sqlite:///{tmp_path / 'db'}", "--allow-origin", origin) as api:
        asked = {"Method": "POST", "Headers": "if-none-match, traceparent"}
        headers = {f"Access-Control-Request-{name}": value for name, value in asked.items()}
        assert api.options("/act", headers=headers | {"Origin": origin}).status_code == 200
