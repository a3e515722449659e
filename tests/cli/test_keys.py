import pytest


@pytest.fixture
def server_url(admin_api):
    return admin_api.url


def test_a_key_from_its_making_to_its_revoking(longarm, admin_api, monkeypatch):
    name, other = admin_api.create(), admin_api.create()
    assert "set LONGARM_KEY" in longarm.refusal("keys list")
    monkeypatch.setenv("LONGARM_ADMIN_KEY", admin_api.key)

    key = longarm(f"keys create reader --experiment {name} --note {name}").strip()
    [made] = [one for one in longarm.json("keys list") if one["note"] == name]
    listed = longarm("keys list")
    assert made["id"] in listed
    assert key not in listed + longarm.refusal("keys revoke --yes", key)

    with monkeypatch.context() as as_reader:
        as_reader.setenv("LONGARM_KEY", key)
        assert longarm.json("report", name)["decisions"] == 0
        assert "limited to other experiments" in longarm.refusal("report", other)

    assert "give --yes" in longarm.refusal("keys revoke", made["id"])
    longarm("keys revoke --yes", made["id"])
    monkeypatch.setenv("LONGARM_KEY", key)
    assert "revoked" in longarm.refusal("report", name)


def test_a_key_for_local_decisions(longarm, admin_api, monkeypatch):
    monkeypatch.setenv("LONGARM_ADMIN_KEY", admin_api.key)
    assert longarm.json("keys create client")["local"] is False
    assert longarm.json("keys create client --local")["local"] is True
    assert "client, local" in longarm("keys list")
    assert "for client keys" in longarm.refusal("keys create reader --local")
