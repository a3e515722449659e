"""Uploads over plain HTTP, as a third client would make them."""

import secrets


def policy_of(api, name):
    policy = api.ok("GET", f"/experiments/{name}/policy")
    del policy["payloads"]
    return policy


def made(policy, **fields):
    id_ = policy["id_prefix"] + secrets.token_urlsafe(16)
    return {"decision_id": id_, "at": 100_000, "arm": "a", "probability": 0.5} | fields


def try_upload(api, name, policy=None, decisions=(), **rest):
    body = {"experiment": name, "sent_at": 100_000, "policy": policy, "decisions": decisions}
    return api.post("/upload", json=body | rest)


def upload(*arguments, **rest):
    """The status of each decision and then of each report, or the detail of its refusal."""
    response = try_upload(*arguments, **rest)
    assert response.is_success, response.text
    results = response.json()["decisions"] + response.json()["reports"]
    return [one.get("status") or one["error"]["detail"] for one in results]
