"""The requests that the release answers after it has reopened its recorded database.

Requests that only read come first. What `auto` chooses affects only the topics named after it, so
a change to `auto` breaks no other topic.
"""

import random

from tests.compatibility.record import features, learning, outcomes, private_context
from tests.compatibility.record.lifecycle import OWN_ARMS, PAGE_REQUEST, VISITOR, imported_rows
from tests.compatibility.record.unfinished import WAITING

_NEW_DECISION = ("decision_id", "expires_at")
_NEW_JOB = ("id", "created_at", "status", "done", "total")
_OTHERS = ("corrected", "changed", "forgetful", "private-laplace", "private-one-bit", *WAITING)


class Interview:
    def __init__(self, player):
        self._player = player
        self.steps = []

    def do(self, **step):
        self.steps.append(self._player.play(step))
        return self.steps[-1]

    def ask(self, topic, method, path, body=None, key=None, fresh=(), status=200):
        step = self.do(topic=topic, method=method, path=path, body=body, key=key, fresh=fresh)
        assert status in (None, step["status"]), step
        return step["answer"]

    def get(self, topic, path, **more):
        return self.ask(topic, "GET", path, **more)

    def post(self, topic, path, body=None, **more):
        return self.ask(topic, "POST", path, body, **more)

    def act(self, topic, experiment, **request):
        request = {"experiment": experiment, "distribution": True, **request}
        return self.post(topic, "/act", request, fresh=_NEW_DECISION)

    def probe(self, topic, experiment):
        """Asks for a choice that shows what the experiment has learned."""
        settings = self._player.api.ok("GET", f"/experiments/{experiment}")
        if settings["learner"]["kind"] in ("linucb", "hvt-ucb"):
            self.act(topic, experiment, arms=learning.RING, distribution=False)
        else:
            self.act(topic, experiment)

    def feedback(self, topic, decision, status=200, **report):
        body = {"decision_id": decision["decision_id"], **report}
        return self.post(topic, "/feedback", body, status=status)


def ask_all(player, known):
    interview = Interview(player)
    interview.do(finish=known["jobs"])
    for job in known["jobs"]:
        interview.get("jobs", job)
    _read_everything(interview)
    _use_keys(interview, known)
    _repeat_requests(interview, known)
    _report_on_old_decisions(interview, known)
    _go_on_importing(interview, known)
    features.ask(interview, known)
    outcomes.ask(interview, known)
    private_context.ask(interview, known)
    for name in ("uploading", *_OTHERS):
        interview.probe("other learners", name)
    _ask_for_favourites(interview)
    for case in learning.CASES:
        _go_on_learning(interview, case)
    _end_windows(interview)
    _rebuild(interview)
    _create_anew(interview, known)
    outcomes.end_windows(interview)
    return interview.steps


def _read_everything(interview):
    listing = interview.get("settings", "/experiments")
    interview.get("settings", "/experiments?after=changed&limit=2")
    # These differ only in their learner, so LinUCB's stand for all in settings and export formats.
    alike = {case.name for case in learning.CASES if case.kind != "linucb"}
    for name in (experiment["name"] for experiment in listing["experiments"]):
        path = f"/experiments/{name}"
        interview.get("reports", f"{path}/report")
        interview.get("history", f"{path}/history")
        interview.get("jsonl", f"{path}/decisions?format=jsonl")
        if name not in alike:
            interview.get("settings", path)
            interview.get("changes", f"{path}/changes", fresh=("id", "at") * (name in WAITING))
            # DSJSON needs each decision's arm, which a private context hides.
            for format_ in ["csv"] if name == private_context.NAME else ["csv", "dsjson"]:
                interview.get(format_, f"{path}/decisions?format={format_}")
    page = interview.get("changes", "/experiments/changed/changes?limit=2")
    interview.get("changes", f"/experiments/changed/changes?before={page['changes'][-1]['id']}")


def _use_keys(interview, known):
    interview.get("keys", "/keys")
    for key in known["keys"].values():
        for path in ("/keys", "/experiments/shop", "/experiments/routes/decisions"):
            interview.get("keys", path, key=key, status=None)
        for request in ({"experiment": "shop", "subject": VISITOR}, known["requests"]["private"]):
            interview.post("keys", "/act", request, key=key, status=None)
    page_request = {"experiment": "shop", "subject": VISITOR, "request_id": PAGE_REQUEST}
    interview.post("keys", "/act", page_request, key=known["keys"]["client"])
    report = {"decision_id": known["open"]["public"]["decision_id"], "reward": 2}
    interview.post("keys", "/feedback", report, key=known["keys"]["client"])


def _repeat_requests(interview, known):
    for request in known["requests"].values():
        interview.post("request ids", "/act", request)
        interview.post("request ids", "/act", request | {"context": {"n": 0}}, status=409)
    interview.act("request ids", "shop", request_id="erased")

    for subject in ("buyer", "u1"):
        interview.post("subjects", "/act", {"experiment": "shop", "subject": subject})
    for subject, status in {"u1": 200, "u2": 410, "erased": 404}.items():
        report = {"experiment": "shop", "subject": subject, "reward": 4}
        interview.post("subjects", "/feedback", report, status=status)
    interview.act("subjects", "shop", subject="u3")


def _report_on_old_decisions(interview, known):
    made, closed = known["open"], known["closed"]
    for feedback_id, reward, status in [("order", 30, 200), ("refund", 1, 409), ("new", 8, 200)]:
        interview.feedback(
            "feedback ids", made["summed"], status, reward=reward, feedback_id=feedback_id
        )
    interview.feedback("feedback ids", made["summed"], 422, reward=480)

    topic = "open decisions"
    interview.post(topic, "/feedback", {"experiment": "shop", "request_id": "again", "reward": 1})
    for loss, status in [(1.5, 200), (1.5, 200), (2, 409)]:
        interview.feedback(topic, made["pending"], status, loss=loss)
    interview.feedback(topic, made["private"], noised=77)
    for label in ("deferred", "held", "held"):
        interview.post(topic, "/activate", {"decision_id": made[label]["decision_id"]})
    interview.feedback(topic, made["deferred"], loss=0.5)
    for name in ("routes", "private-laplace"):
        interview.get(topic, f"/experiments/{name}/report")

    topic = "closed decisions"
    interview.feedback(topic, closed["settled"], loss=0.25, scale=2)
    for decision in closed.values():
        interview.feedback(topic, decision, 410, loss=9)
    for decision in known["discarded"]:
        interview.feedback(topic, decision, 404, reward=1)


def _go_on_importing(interview, known):
    for name, digest in {"corrected": "first", "waiting-import": "file"}.items():
        interview.post("imports", f"/experiments/{name}/imports", {"digest": digest}, status=409)
    rows = {"rows": imported_rows(range(2, 6))}
    interview.post("imports", f"{known['upload']}/rows", rows, status=204)
    interview.post("imports", f"{known['upload']}/finish", {"rows": 6}, fresh=_NEW_JOB, status=202)
    interview.do(finish=[])
    for part in ("decisions", "report"):
        interview.get("imports", f"/experiments/uploading/{part}")


def _ask_for_favourites(interview):
    for case in learning.TRAINED:
        if case.kind == "auto" and case.pruned:
            for country in learning.FAVOURITES:
                context = {"country": country, "visits": 4} if case.has_context else None
                answer = interview.act("auto's favourites", case.name, context=context)
                # Without a clear favourite, the answer would not show that the state was kept.
                assert max(answer["distribution"].values()) > 0.8, (case, answer)


def _go_on_learning(interview, case):
    draw = random.Random(case.name)
    # `auto` looks at some of its state only every few hundred outcomes.
    batches, size = (8, 32) if case.kind == "auto" and case.pruned else (3, 8)
    for batch in range(batches):
        interview.probe(case.kind, case.name)
        acts = [
            case.act(draw) | {"request_id": f"{batch}.{at}", "distribution": True}
            for at in range(size)
        ]
        made = interview.post(case.kind, "/act/batch", {"requests": acts}, fresh=_NEW_DECISION)
        reports = [
            {"experiment": case.name, "request_id": act["request_id"]}
            | {"reward": case.reward(act, decision["arm"], draw)}
            for act, decision in zip(acts, made["results"], strict=True)
        ]
        interview.post(case.kind, "/feedback/batch", {"requests": reports})
    probabilities = {each["probability"] for each in made["results"] if not each["holdout"]}
    assert case.kind == "uniform" or probabilities != {1 / 3}, f"{case.name} is still warming up"
    interview.get(case.kind, f"/experiments/{case.name}/report")


def _end_windows(interview):
    interview.do(skip=7200, settle=["shop", "routes"])
    for name in ("shop", "routes"):
        interview.get("windows", f"/experiments/{name}/report")
        fresh = ("decision_id", "made_at")
        interview.get("windows", f"/experiments/{name}/decisions", fresh=fresh)
    interview.act("windows", "shop")
    interview.act("windows", "routes", arms=[*"vwxyz", *OWN_ARMS])


def _rebuild(interview):
    whole = [case for case in learning.CASES if not case.pruned]
    topics = {case.name: "auto" if case.kind == "auto" else "rebuilds" for case in whole}
    topics |= dict.fromkeys(["shop", *_OTHERS], "rebuilds")
    for name, topic in topics.items():
        interview.post(
            topic, f"/experiments/{name}/rebuild", {"forget": True}, fresh=_NEW_JOB, status=202
        )
    interview.do(finish=[])
    for name, topic in topics.items():
        interview.get(topic, f"/experiments/{name}/report")
        interview.probe(topic, name)


def _create_anew(interview, known):
    topic, path = "new experiments", "/experiments/changed"
    created_with = {"arms": ["a", "b", "c"], "learner": {"kind": "uniform"}}
    interview.ask(topic, "PUT", path, created_with)
    interview.ask(topic, "PUT", path, {"arms": ["other"]}, status=409)
    # The newest experiment was deleted. Its decisions must not come back with its name.
    path = "/experiments/deleted"
    interview.ask(topic, "PUT", path, created_with, fresh=["created_at", "etag"], status=201)
    interview.get(topic, f"{path}/decisions")
    interview.feedback(topic, known["discarded"][-1], 404, reward=1)
