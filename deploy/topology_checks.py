"""What must hold for two replicas behind the proxy. Run it with deploy/check-topology."""

import json
import secrets
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx

from deploy.topology import Topology, wait_until
from longarm_client import Client

PROXY = "http://proxy"
REPLICAS = ("replica-1", "replica-2")
BALANCER = "127.0.4.1"
KEY = secrets.token_hex(16)
PASSWORD = f"{secrets.token_hex(16)}@/:%"


def the_simulator_runs(topology: Topology, client: Client) -> None:
    assert topology.run_simulator() == 0


def both_replicas_take_requests(topology: Topology, client: Client) -> None:
    client.create_experiment("spread", arms=["a", "b"])
    for _ in range(10):
        client.act("spread")
    for replica in REPLICAS:
        assert 'route="/act",status="200"' in get(f"http://{replica}:8000/metrics").text


def the_dashboard_takes_its_own_forms_and_no_others(topology: Topology, client: Client) -> None:
    def sign_in(origin: str) -> int:
        url, headers = f"{PROXY}/dashboard/_sign-in", {"Origin": origin}
        return httpx.post(url, data={"key": KEY}, headers=headers, trust_env=False).status_code

    assert (sign_in(PROXY), sign_in("http://elsewhere.example")) == (303, 403)


def each_visitor_has_a_rate_limit_that_no_header_evades(topology: Topology, client: Client) -> None:
    key = client.create_key(role="client")["key"]

    def statuses(address: str, items: int, claimed_address: str) -> set[int]:
        """The statuses from all the replicas, since each keeps its own count."""
        headers = {"Authorization": f"Bearer {key}", "X-Forwarded-For": claimed_address}
        transport = httpx.HTTPTransport(local_address=address)
        with httpx.Client(transport=transport, headers=headers, timeout=30) as visitor:
            body = {"requests": [{"experiment": "none"}] * items}
            return {visitor.post(f"{PROXY}/act/batch", json=body).status_code for _ in REPLICAS}

    assert statuses("127.0.2.1", 1000, claimed_address="127.0.3.1") == {200}
    assert statuses("127.0.2.1", 1, claimed_address="127.0.3.2") == {429}
    assert statuses("127.0.2.2", 1, claimed_address="127.0.3.1") == {200}
    # A load balancer adds the visitor's address to whatever they claimed.
    assert statuses(BALANCER, 1000, claimed_address="127.0.3.1, 127.0.2.3") == {200}
    assert statuses(BALANCER, 1, claimed_address="127.0.3.2, 127.0.2.3") == {429}
    assert statuses(BALANCER, 1, claimed_address="127.0.3.1, 127.0.2.4") == {200}


def a_replica_killed_under_load_loses_nothing(topology: Topology, client: Client) -> None:
    name, rounds = "killed", 600
    client.create_experiment(name, arms=["a", "b"])
    with ThreadPoolExecutor(8) as threads:

        def play(number: int) -> tuple[str | None, int]:
            if number == rounds // 2:
                topology.kill(REPLICAS[0])
            decision = client.act(name)
            client.feedback(decision, reward=number)
            return decision.decision_id, number

        acknowledged = sorted(threads.map(play, range(rounds)))
    log = map(json.loads, get(f"{PROXY}/experiments/{name}/decisions").iter_lines())
    assert sorted((row["decision_id"], row["reward"]) for row in log) == acknowledged
    assert client.report(name)["learned"] == rounds


def a_restarted_replica_is_used_again(topology: Topology, client: Client) -> None:
    topology.start_replica(REPLICAS[0])
    topology.kill(REPLICAS[1])
    wait_until(lambda: is_ready(PROXY))


def no_log_holds_a_secret(topology: Topology, client: Client) -> None:
    topology.kill(REPLICAS[0])
    headers = {"X-API-Key": KEY, "Ocp-Apim-Subscription-Key": KEY}
    assert httpx.post(f"{PROXY}/unanswered", headers=headers, trust_env=False).status_code in (
        502,
        503,
    )
    wait_until(lambda: "/unanswered" in topology.logs())
    assert KEY not in topology.logs()
    assert PASSWORD not in topology.logs()


CHECKS = (
    the_simulator_runs,
    both_replicas_take_requests,
    the_dashboard_takes_its_own_forms_and_no_others,
    each_visitor_has_a_rate_limit_that_no_header_evades,
    a_replica_killed_under_load_loses_nothing,
    a_restarted_replica_is_used_again,
    no_log_holds_a_secret,
)


def get(url: str) -> httpx.Response:
    return httpx.get(url, headers={"Authorization": f"Bearer {KEY}"}, trust_env=False)


def is_ready(url: str) -> bool:
    with suppress(httpx.TransportError):
        return get(f"{url}/readyz").is_success
    return False


def start(topology: Topology) -> None:
    topology.start_database()
    for replica in REPLICAS:
        topology.start_replica(replica)
    wait_until(lambda: all(is_ready(f"http://{replica}:8000") for replica in REPLICAS))
    topology.start_proxy()
    wait_until(lambda: is_ready(PROXY))


def main() -> None:
    environment = {"LONGARM_ADMIN_KEY": KEY, "POSTGRES_PASSWORD": PASSWORD}
    environment["LONGARM_TRUSTED_PROXIES"] = BALANCER
    with (
        tempfile.TemporaryDirectory(prefix="longarm-topology-") as folder,
        Topology(Path(folder), environment) as topology,
        Client(PROXY, KEY, timeout=30) as client,
    ):
        try:
            start(topology)
            for check in CHECKS:
                check(topology, client)
                print("ok:", check.__name__.replace("_", " "), flush=True)
        except Exception:
            print(topology.logs())
            raise


if __name__ == "__main__":
    main()
