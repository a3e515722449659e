def withdraw(api, name, *request_ids):
    requests = [{"experiment": name, "request_id": one} for one in request_ids]
    results = api.ok("POST", "/withdraw", {"requests": requests})["results"]
    return [one.get("status") or one["error"]["code"] for one in results]


def test_a_decision_goes_when_all_its_requests_are_withdrawn(api):
    name = api.create(arms=["a"])
    first = api.act(name, subject="s", request_id="1")
    api.act(name, subject="s", request_id="2")
    api.act(name, request_id="3", deferred=True)
    assert withdraw(api, name, "1", "1", "3") == ["accepted", "decision_not_found", "accepted"]
    assert api.report(name)["decisions"] == 1

    assert withdraw(api, name, "2") == ["accepted"]
    report = api.report(name)
    assert [report[count] for count in ("decisions", "pending", "deferred")] == [0, 0, 0]
    assert (report["arms"][0]["decisions"], report["arms"][0]["missing"]) == (0, 0)
    assert api.try_feedback(first, reward=1).status_code == 410
    assert api.act(name, subject="s", request_id="1")["decision_id"] != first["decision_id"]


def test_a_decision_that_was_used_stays(api):
    name = api.create(feedback={"combine": "sum"})
    api.feedback(api.act(name, request_id="reported"), reward=1)
    api.act(name, subject="s")
    api.act(name, subject="s", request_id="second visit")
    assert withdraw(api, name, "reported", "second visit") == ["window_closed", "accepted"]
    assert api.report(name)["pending"] == 2
