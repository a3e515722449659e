"""The package against the real service."""

from longarm_client import LocalClient
from tests.support.api import eventually
from tests.typescript.commands import run_script


def test_the_whole_api(package, admin_api, unique_name):
    body = """
      const admin = new sdk.AdminClient(url, { key });
      const settings = { arms: ["a"], learner: { kind: "uniform" }, segments: ["in/out"] };
      await admin.createExperiment(name, settings);
      const { id } = await admin.startImport(name, { digest: "file" });
      await admin.addImportRows(name, id, [{ row: 0, arm: "a", outcome: 3 }]);
      await admin.waitForJob(name, await admin.finishImport(name, id, { rows: 1 }));
      const request = { subject: 42, context: { "in/out": "in" }, distribution: true };
      const decision = await admin.act(name, request);
      await admin.feedback(decision, { reward: 1 });
      assert.deepEqual(decision.distribution, { a: 1 });
      assert.equal((await admin.report(name)).segments, null);
      assert.ok((await admin.report(name, { by: "in/out" })).segments.length > 0);
      await assert.rejects(admin.report(name, { by: "other" }), { code: "invalid_request" });
      assert.deepEqual((await admin.history(name)).traffic[0].decisions, { a: 1 });
      assert.ok((await (await admin.export(name)).text()).includes(decision.decisionId));
      await assert.rejects(admin.export("missing"), { code: "experiment_not_found" });
      assert.deepEqual(await admin.erase(name, { subject: 42 }), { decisions: 1 });
      await admin.waitForJob(name, await admin.void(name, { start: new Date(0), end: new Date() }));
      const rebuilt = await admin.waitForJob(name, await admin.rebuild(name));
      assert.equal((await admin.listChanges(name))[0].summary, rebuilt.summary);
      assert.equal((await admin.report(name)).voided, 1);

      await admin.updateExperiment(name, { tolerance: 2 });
      await admin.resetExperiment(name);
      assert.equal((await admin.report(name)).decisions, 0);
      assert.equal((await admin.listExperiments()).find((each) => each.name === name).tolerance, 2);
      await admin.deleteExperiment(name);
      await assert.rejects(admin.getExperiment(name), { code: "experiment_not_found" });

      assert.equal((await admin.createKey("client", { local: true })).local, true);
      const made = await admin.createKey("reader", { note: name });
      const listed = async () => (await admin.listKeys()).some((each) => each.note === name);
      assert.ok(await listed());
      await admin.revokeKey(made.id);
      assert.ok(!(await listed()));
    """
    run_script(package, body, url=admin_api.url, key=admin_api.key, name=unique_name)


def test_tracking_and_a_frozen_server(package, sqlite_api):
    body = """
      console.warn = () => {};
      const client = new sdk.Client(url, { timeoutMs: 300 }), till = new sdk.Client(url);
      await till.act(name, { subject: "regular" });
      process.kill(pid, "SIGSTOP");
      try {
        for (let subject = 0; subject < 10; subject++) {
          assert.ok((await client.act(name, { subject, fallback: "a" })).isFallback);
        }
      } finally {
        process.kill(pid, "SIGCONT");
      }
      const waits = async () => (await client.act(name, { subject: "regular", fallback: "a" }));
      while ((await waits()).isFallback || (await till.report(name)).decisions > 1) {
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      const event = { reward: 1, feedbackId: 1001 };
      assert.deepEqual(await till.track(0, [name], event), { [name]: "not_exposed" });
      assert.deepEqual(await till.track("", [name], event), { [name]: "not_exposed" });
      assert.deepEqual(await till.track("regular", [name], event), { [name]: "accepted" });
      await assert.rejects(till.track("regular", ["missing"], event), /missing: /);
    """
    pid = sqlite_api.server.process.pid

    def statuses_of_the_unseen():
        name = sqlite_api.create()
        run_script(package, body, url=sqlite_api.url, name=name, pid=pid)
        seen, *unseen = (row["status"] for row in sqlite_api.log(name))
        assert seen == "settled"
        return unseen

    # Only the first three are sent, and a busy server skips those whose caller has gone. If it
    # skips all three, there is nothing to withdraw, so the script runs again.
    assert eventually(statuses_of_the_unseen) in [["abandoned"] * count for count in (1, 2, 3)]


def test_local_decisions_learn_and_drop_whole_when_the_buffer_is_full(package, sqlite_api):
    body = """
      console.warn = () => {};
      const local = new sdk.LocalClient(url, { experiments: [name], refreshMs: 50 });
      assert.ok(await local.ready());
      const wins = (_, n) => {
        const decision = local.act(name, { context: { user: { region: ["eu", "us"][n % 2] } } });
        const reward = Number(decision.arm === "ab"[n % 2]);
        local.feedback(decision, { reward });
        return reward;
      };
      let made = 0, won = 0;
      for (; won < 54; made += 60) {
        won = Array.from({ length: 60 }, wins).filter(Boolean).length;
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      assert.throws(() => local.act(name, { count: 2 }), { code: "not_local" });
      await local.flush();
      await local.close();

      const small = new sdk.LocalClient(url, { experiments: [name], bufferBytes: 20_000 });
      await small.ready();
      const decisions = Array.from({ length: 500 }, () => small.act(name));
      const statuses = decisions.map((one) => small.feedback(one, { reward: 0 }));
      const kept = statuses.filter((status) => status === "queued").length;
      await small.close();
      const { learned, dropped } = await new sdk.Client(url).report(name);
      assert.ok(kept > 0 && kept < 500);
      assert.deepEqual([learned, dropped], [made + kept, 500 - kept]);
    """
    name = sqlite_api.create(learner={"kind": "auto"})
    run_script(package, body, url=sqlite_api.url, name=name)


def test_both_languages_give_a_subject_one_arm_and_node_uploads_as_it_exits(package, sqlite_api):
    name = sqlite_api.create(
        arms=list("abcde"),
        holdout={"arm": "a", "share": 0.2},
        feedback={"window_seconds": 30_000_000},
    )
    body = """
        const local = new sdk.LocalClient(url, { experiments: [name] });
        await local.ready();
        const act = (subject, arms) => local.act(name, { subject, arms }).arm;
        for (let subject = 0; subject < 200; subject++) console.log(act(subject, ["a", "b", "c"]));
        for (let subject = 0; subject < 200; subject++) console.log(act(subject, ["e", "d", "c"]));
    """
    in_node = run_script(package, body, url=sqlite_api.url, name=name).split()
    assert len(sqlite_api.log(name)) == 400 - in_node[:200].count("c")
    with LocalClient(sqlite_api.url, experiments=[name]) as local:
        offers = [(subject, list(arms)) for arms in ("abc", "edc") for subject in range(200)]
        assert [local.act(name, subject=one, arms=arms).arm for one, arms in offers] == in_node


def test_what_a_platform_lacks_is_named_when_the_client_is_made(package):
    body = """
        assert.notEqual(sdk.visitorId(), sdk.visitorId());
        delete globalThis.crypto;
        const options = { experiments: ["shop"], epsilon: 1, low: 0, high: 1 };
        for (const Kind of [sdk.Client, sdk.AdminClient, sdk.LocalClient, sdk.PrivateClient]) {
            assert.throws(() => new Kind("http://127.0.0.1", options), /`crypto` is missing/);
        }
    """
    run_script(package, body)
