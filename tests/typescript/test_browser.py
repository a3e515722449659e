"""The example page in a real browser, on another origin than the service."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from longarm_client import Client
from longarm_simulator.server import ServerProcess
from tests.client.wire import until
from tests.private_context import devices
from tests.support.api import Api, serving
from tests.support.browser import chromium
from tests.support.processes import frozen

pytestmark = pytest.mark.thorough

PRIVACY = {"epsilon": 2, "low": 0, "high": 1, "mechanism": "one-bit"}

VISITORS_WHO_LIKE_BOLD = """async (count) => {
  const [offer, next] = document.querySelectorAll("#offer, #next");
  while (count-- > 0) {
    next.click();
    while (next.disabled) await new Promise((resolve) => setTimeout(resolve, 5));
    if (offer.dataset.arm === "bold") offer.click();
  }
}"""


@pytest.fixture(scope="module")
def origin(package):
    handler = partial(SimpleHTTPRequestHandler, directory=package)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.fixture(scope="module")
def server(origin, tmp_path_factory):
    database = f"sqlite:///{tmp_path_factory.mktemp('browser')}/longarm.db"
    with ServerProcess(database, "--allow-origin", origin) as server:
        yield server


@pytest.fixture
def service(server):
    return server.url


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def client(service):
    with Client(service, "") as client:
        arms = ["control", "bold"]
        client.create_experiment("signup", arms=arms, learner={"kind": "ftpl"}, privacy=PRIVACY)
        yield client
        client.delete_experiment("signup")


def visit(page, origin, service):
    page.goto(f"{origin}/example/?server={service}")
    expect(page.locator("#offer")).to_be_enabled(timeout=30_000)


def test_the_experiment_learns_the_better_arm(page, origin, service, client):
    """The noise cannot be seeded. This failed in none of 5,000 runs of the learner alone."""
    visit(page, origin, service)
    for _ in range(2):
        page.evaluate(VISITORS_WHO_LIKE_BOLD, 40)
        until(lambda: client.report("signup")["pending"] == 0)
    assert client.report("signup")["learned"] == 81
    decision = client.act("signup")
    chance = decision.probability if decision.arm == "bold" else 1 - decision.probability
    assert chance > 0.6


def test_a_report_survives_leaving_and_is_not_sent_by_it(page, origin, service, client):
    page.clock.install(time=0)
    page.clock.pause_at(1_000)
    visit(page, origin, service)
    page.click("#offer")
    expect(page.locator("#status")).to_contain_text("Noted")
    visit(page, origin, service)
    page.goto("about:blank")
    page.clock.fast_forward(10_000)
    assert client.report("signup")["pending"] == 2

    visit(page, origin, service)
    until(lambda: client.report("signup")["learned"] == 2)
    assert client.report("signup")["pending"] == 1


def test_a_private_context_never_leaves_the_page(page, origin, service, unique_name):
    decide = """async ([url, name, privacy, context]) => {
      const { PrivateClient } = await import("/dist/index.js");
      const client = new PrivateClient(url, privacy);
      const now = await client.act(name, { context, subject: "patient-7" });
      await client.feedback(now, { reward: 0.999999999 });
      await client.act(name, { context, subject: "patient-8", reportAfterMs: 500, default: 0 });
      const later = client.recall(name, "patient-8");
      await client.feedback(later, { reward: 0.999999999 });
      return [now.arm, later.arm];
    }"""
    sent = []
    page.goto(f"{origin}/dist/")
    page.on("request", lambda one: sent.append(f"{one.url} {one.headers} {one.post_data}"))
    with Api(service) as api:
        devices.create(api, devices.FAINT, name=unique_name)
        arms = page.evaluate(decide, [service, unique_name, devices.FAINT, devices.PATIENT])
        until(lambda: page.evaluate("true") and sum("symbols" in one for one in sent) == 2)
        until(lambda: len(api.log(unique_name)) == 2)
        symbols = [row["learning"]["symbols"] for row in api.log(unique_name)]
    assert symbols == [devices.symbol(4, devices.ARMS.index(arm), 1) for arm in arms]
    secrets = [
        *devices.DECLARED,
        *devices.PATIENT.values(),
        *devices.ARMS,
        "patient",
        "0.999999999",
    ]
    assert [one for one in secrets if re.search(rf"\b{re.escape(one)}\b", " ".join(sent))] == []


def test_feedback_arrives_though_the_visitor_follows_a_link(page, origin, server, unique_name):
    act = """async ([url, name]) => {
      window.client = new (await import("/dist/index.js")).Client(url);
      window.decision = await client.act(name);
    }"""
    with Client(server.url, "") as client:
        client.create_experiment(unique_name, arms=["a"], learner={"kind": "uniform"})
        page.goto(f"{origin}/dist/")
        page.evaluate(act, [server.url, unique_name])
        with frozen([server.process.pid]):  # so that the page is gone before the preflight ends
            page.evaluate("void client.feedback(decision, { reward: 1 })")
            page.goto(f"{origin}/src/")
        until(lambda: client.report(unique_name)["learned"] == 1)


def test_an_origin_that_is_not_allowed_gets_the_fallback(page, origin, service, client):
    visit(page, origin.replace("127.0.0.1", "localhost"), service)
    expect(page.locator("#status")).to_contain_text("fallback")
    assert client.report("signup")["decisions"] == 0


def test_local_decisions_outlast_an_outage_and_a_navigation(page, origin, tmp_path):
    decide = """async ([url, waits]) => {
      const { LocalClient } = await import("/dist/local.js");
      window.local = new LocalClient(url, { experiments: ["shop"], retries: 0 });
      if (waits) await local.ready();
      return Array.from({ length: 20 }, (_, n) => {
        const decision = local.act("shop", { context: { n } });
        local.feedback(decision, { reward: n });
        return decision.decisionId;
      });
    }"""
    options = f"sqlite:///{tmp_path}/longarm.db", "--allow-origin", origin
    with serving(*options) as api:
        api.create("shop")
        page.goto(f"{origin}/dist/")
        made = page.evaluate(decide, [api.url, True])
        api.server.process.kill()
    for folder in ("src", "test"):
        page.goto(f"{origin}/{folder}/")
        made += page.evaluate(decide, [api.url, False])
    with serving(*options, "--port", str(api.base_url.port)) as api:
        page.goto(f"{origin}/dist/")
        made += page.evaluate(decide, [api.url, False])
        page.goto("about:blank")
        until(lambda: api.report("shop")["learned"] == 80)
        assert sorted(row["decision_id"] for row in api.log("shop")) == sorted(made)
