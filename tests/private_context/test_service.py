"""The server's side of a private context, over HTTP."""

import uuid

import pytest

from longarm_client import Client, InvalidRequestError, PrivacyError, PrivateClient
from tests.private_context.devices import ARMS, DECLARED, FAINT, PATIENT, PRIVACY, create, symbol
from tests.support.api import assert_refused, eventually, holding, serving
from tests.support.clock import Clock


def policy(api, name):
    return api.ok("GET", f"/experiments/{name}/private-policy")


def report(name, published, symbols):
    id_ = f"private-{uuid.uuid4().hex}"
    return {
        "experiment": name,
        "report_id": id_,
        "version": published["version"],
        "symbols": symbols,
    }


def report_on_even_play(api, name, times=60):
    """The young do best with the first arm, at 80% against 20%, and the elderly with the second."""
    published = policy(api, name)
    reports = [
        report(name, published, symbol(cell, arm, int(step % 5 < (4 if arm == cell // 3 else 1))))
        for step in range(times)
        for cell in range(6)
        for arm in range(2)
    ]
    assert api.batch("/private-report", reports) == [{"status": "accepted"}] * len(reports)
    return reports


def test_the_report_and_the_table_give_each_cell_its_best_arm(api):
    name = create(api, FAINT)
    report_on_even_play(api, name, 80)
    found = api.ok("GET", f"/experiments/{name}/report?by=age")
    assert (found["decisions"], found["learned"], found["warnings"]) == (960, 960, [])
    assert found["verdict"]["code"] == "depends_on_context"
    assert [(one["value"], one["verdict"]["arm"]) for one in found["segments"]] == [
        ("young", "gentle"),
        ("elderly", "strict"),
    ]
    assert found["cells"][4]["context"] == PATIENT
    for at, cell in enumerate(found["cells"]):
        assert cell["share"] == pytest.approx(1 / 6)
        assert cell["leader"] == cell["verdict"]["arm"] == ARMS[at // 3]
        best, other = sorted(cell["arms"], key=lambda arm: arm["name"] != cell["leader"])
        assert (best["mean"], other["mean"]) == pytest.approx((0.8, 0.2))
        assert best["estimate"]["low"] < 0.8 < best["estimate"]["high"]
        assert other["gap"]["estimate"] == pytest.approx(-0.6)
    eventually(lambda: policy(api, name)["weights"] == [[250, 0]] * 3 + [[0, 250]] * 3)


def test_a_cell_keeps_its_verdict_and_its_best_guess_once_it_plays_one_arm(sqlite_api):
    for times, code in (80, "best_arm"), (10, "too_early"):
        name = create(sqlite_api, FAINT)
        report_on_even_play(sqlite_api, name, times)
        sqlite_api.change(name, paused_on="gentle")
        paused = policy(sqlite_api, name)
        later = [report(name, paused, symbol(at % 6, 0, at // 6 % 2, arms=1)) for at in range(900)]
        sqlite_api.batch("/private-report", later)
        found = sqlite_api.report(name)
        assert {cell["verdict"]["code"] for cell in found["cells"]} == {code}
        assert [cell["leader"] for cell in found["cells"]] == ["gentle"] * 3 + ["strict"] * 3
    assert "best guess" in found["cells"][5]["verdict"]["sentence"]
    assert "“gentle” in 3 and “strict” in 3" in found["verdict"]["sentence"]


def test_a_loss_is_minimised_in_its_own_units(sqlite_api):
    name = create(sqlite_api, FAINT | {"low": 100, "high": 200}, objective="loss")
    report_on_even_play(sqlite_api, name, 80)
    cell = sqlite_api.report(name)["cells"][0]
    assert cell["verdict"]["arm"] == "strict"
    assert [arm["mean"] for arm in cell["arms"]] == pytest.approx([180, 120])
    assert cell["arms"][0]["gap"]["estimate"] == pytest.approx(60)


def test_a_report_counts_once(api):
    name = create(api, FAINT)
    first = report(name, policy(api, name), symbol(0, 0, 1))
    results = api.batch("/private-report", [first, first]) + api.batch("/private-report", [first])
    assert [one["status"] for one in results] == ["accepted", "duplicate", "duplicate"]
    changed = api.post("/private-report", json=first | {"symbols": symbol(0, 0, 0)})
    assert_refused(changed, 409, "request_id_reused", "report_id")
    assert api.report(name)["learned"] == 1


def test_a_false_report_can_claim_no_more_than_an_honest_one(sqlite_api):
    name, other = create(sqlite_api), create(sqlite_api)
    published, three = policy(sqlite_api, name), "111" + "0" * 21
    altered = published["version"][:-8] + "AAAAAAAA"
    for false, field in [
        (report(name, published, "1" * 24), "symbols"),
        (report(name, published, "0" * 24), "symbols"),
        (report(name, published, three + "0"), "symbols"),
        (report(name, {"version": altered}, three), "version"),
        (report(name, {"version": "é"}, three), "version"),
        (report(name, policy(sqlite_api, other), three), "version"),
        (report(name, published, three) | {"arm": "gentle"}, "arm"),
    ]:
        assert_refused(
            sqlite_api.post("/private-report", json=false), 422, "invalid_request", field
        )
    assert sqlite_api.report(name)["learned"] == 0


def test_an_arm_whose_reports_go_missing_is_named_and_nothing_is_proven(sqlite_api):
    name = create(sqlite_api, FAINT)
    published = policy(sqlite_api, name)
    kept = [(0, 0), (0, 0), (0, 0), (1, 0)]
    reports = [report(name, published, symbol(0, *kept[step % 4])) for step in range(1_000)]
    sqlite_api.batch("/private-report", reports)
    found = sqlite_api.report(name)
    assert [(one["code"], one["arm"]) for one in found["warnings"]] == [
        ("arm_missing_outcomes", "strict")
    ]
    assert {cell["verdict"]["arm"] for cell in found["cells"]} == {None}


def test_rebuild_void_export_and_dates_follow_the_log(api):
    name = create(api, FAINT)
    sent = report_on_even_play(api, name) + report_on_even_play(api, name, 40)
    before = api.report(name)
    api.finish(name, api.ok("POST", f"/experiments/{name}/rebuild", {}))
    assert api.report(name) == before
    for query, count in ("since=2000-01-01", 1_200), ("until=2000-01-01", 0):
        assert api.ok("GET", f"/experiments/{name}/report?{query}")["learned"] == count

    void = {"decision_ids": [one["report_id"] for one in sent[:12]]}
    assert api.finish(name, api.ok("POST", f"/experiments/{name}/void", void))["status"] == "done"
    after = api.report(name)
    assert (after["decisions"], after["learned"], after["voided"]) == (1_200, 1_188, 12)
    log = api.log(name)
    assert [row["learning"]["symbols"] for row in log] == [one["symbols"] for one in sent]
    assert sum(row["voided"] for row in log) == 12
    assert {(row["arm"], row["reward"], row["context"], row["subject"]) for row in log} == {
        (None,) * 4
    }


def test_arms_may_be_added_paused_and_removed_while_old_tables_are_in_use(sqlite_api):
    api, name = sqlite_api, create(sqlite_api, FAINT)
    old = policy(api, name)
    api.change(name, arms=[{"name": "gentle", "status": "removed"}, "playful"], paused_on="strict")
    paused = policy(api, name)
    assert (paused["arms"], paused["weights"]) == (["strict"], [[250]] * 6)
    reports = [report(name, old, symbol(0, 0, 1)), report(name, paused, symbol(0, 0, 1, arms=1))]
    assert api.batch("/private-report", reports) == [{"status": "accepted"}] * 2
    api.change(name, paused_on=None)
    assert policy(api, name)["arms"] == ["strict", "playful"]
    assert api.arms(name)["gentle"]["status"] == "removed"


def test_a_table_expires_and_a_reset_ends_it(tmp_path):
    clock = Clock(tmp_path)
    with serving(f"sqlite:///{tmp_path}/longarm.db", clock=clock) as api:
        name = create(api, FAINT)
        published = policy(api, name)

        def send():
            return api.post("/private-report", json=report(name, published, symbol(0, 0, 1)))

        clock.move(30 * 86_400)
        assert send().is_success
        clock.move(86_400)
        assert_refused(send(), 410, "window_closed", "expired")
        api.ok("POST", f"/experiments/{name}/reset")
        assert_refused(send(), 422, "invalid_request", "reset")


def test_a_public_key_needs_local_and_reaches_only_its_experiments(admin_api):
    name, other = create(admin_api, FAINT), create(admin_api, FAINT)
    sent = report(name, policy(admin_api, name), symbol(0, 0, 1))
    for scope, local, status in (name, False, 403), (other, True, 403), (name, True, 200):
        with holding(admin_api, "client", scope, local=local) as page:
            assert page.get(f"/experiments/{name}/private-policy").status_code == status
            assert page.post("/private-report", json=sent).status_code == status


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"holdout": {"arm": "gentle", "share": 0.1}}, "holdout: it cannot go with"),
        ({"learner": {"kind": "ftpl"}}, "learner: it cannot go with"),
        ({"segments": ["age"]}, "segments: it cannot go with"),
        ({"arms": [{"name": "a", "max_share": 0.5}, "b"]}, "max_share"),
        ({"arms": []}, "arms: required"),
        ({"privacy": PRIVACY | {"mechanism": "one-bit"}}, "leave `mechanism` out"),
        ({"privacy": PRIVACY | {"context": {"age": [1.5]}}}, "a range of numbers"),
        ({"privacy": PRIVACY | {"context": {"age": ["a", "a"]}}}, "more than once"),
        ({"privacy": PRIVACY | {"context": DECLARED | {"zip": [*range(50)]}}}, "300 cells"),
    ],
)
def test_what_cannot_be_combined_is_refused_with_the_reason(sqlite_api, settings, words):
    given = {"arms": ARMS, "privacy": PRIVACY} | settings
    assert_refused(sqlite_api.put("/experiments/never", json=given), 422, "invalid_request", words)


def test_clients_and_experiments_of_different_kinds_refuse_each_other(sqlite_api):
    hidden, plain = create(sqlite_api), sqlite_api.create()
    with Client(sqlite_api.url) as client, PrivateClient(sqlite_api.url, **PRIVACY) as private:
        with pytest.raises(InvalidRequestError, match="context is private"):
            client.act(hidden)
        with pytest.raises(PrivacyError, match=r"no `privacy\.context`"):
            private.act(plain, context=PATIENT, fallback="a")
        decision = private.act(hidden, context=PATIENT)
        with pytest.raises(PrivacyError):
            client.feedback(decision.decision_id, reward=1)
        assert private.feedback(decision, reward=1) == "accepted"
        assert client.report(hidden)["learned"] == 1
