"""The random life of one experiment whose arms are equal, and its caller's own books.

Subjects who come back buy far more than others, so any arm or group that lost their purchases
would look worse.
"""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random

from longarm_client._local.policy import Policy

ARMS = ["a", "b", "c"]
STEP_SECONDS = 1_000
WINDOW_SECONDS = 3_500
VISITS = 80
_OVERRIDES = [
    {},
    {},
    {"paused_on": "a"},
    {"paused_on": "b"},
    {"shadow": True, "force": True},
    {"arms": [{"name": "b", "status": "paused"}]},
    {"arms": [{"name": "c", "status": "retired"}]},
]
_USUAL = {
    "paused_on": None,
    "shadow": False,
    "arms": [{"name": a, "status": "active"} for a in ARMS],
}


@dataclass
class Booked:
    arm: str
    step: int
    ends_at: float
    total: float = 0.0
    credited: float | None = None
    """For a subject's own decision: all their purchases in its window, also through stand-ins."""


@dataclass(eq=False)
class Person:
    id: str
    visits: int = 0
    last: str | None = None
    """The id of the decision that they were served last."""
    own: Booked | None = None
    """Their first decision, if the server made it among all arms and with no override."""


class Life:
    def __init__(self, api, clock, seed):
        self.api, self._clock, self._draw = api, clock, Random(seed)
        draw = self._draw
        self._is_local = draw.random() < 0.5
        self.name = api.create(
            arms=ARMS,
            seed=seed,
            learner={"kind": draw.choice(["auto", "thompson", "uniform"])},
            feedback={"window_seconds": WINDOW_SECONDS, "default": 0, "combine": "sum"},
            holdout={"arm": "a", "share": 0.3},
            sticky_seconds=None if self._is_local else draw.choice([None, 20 * STEP_SECONDS]),
        )
        self.books, self.voided_steps = {}, set()
        self._people, self._step, self._starts, self._override = [], -1, [], {}
        self._policy, self._outbox, self._uploads = self._fetch_policy(), [], []

    def step(self, is_down):
        """While the server is down, only local decisions are made."""
        self._step += 1
        self._starts.append(self._clock.time())
        if not is_down:
            self._upload()
            self._change_settings()
        visitors = self._visitors()
        local = [one for one in visitors if self._policy and (is_down or self._draw.random() < 0.3)]
        for person in local:
            self._decide_locally(person)
        if not is_down:
            self._upload()
            self._act([one for one in visitors if one not in local])
            self._buy()
            self._meddle()

    def _fetch_policy(self):
        if self._is_local:
            policy = self.api.ok("GET", f"/experiments/{self.name}/policy")
            return {key: value for key, value in policy.items() if key != "payloads"}
        return None

    def _change_settings(self):
        self._override = self._draw.choice(_OVERRIDES)
        self.api.change(self.name, **_USUAL)
        self.api.change(self.name, **self._override)
        if not self._override.get("shadow"):  # SDKs go on with the policy that they have.
            self._policy = self._fetch_policy()

    def _visitors(self):
        back = self._draw.sample(self._people, min(len(self._people), VISITS // 2))
        new = [Person(f"visitor-{self._step}-{number}") for number in range(VISITS - len(back))]
        self._people = (self._people + new)[-3 * VISITS // 2 :]
        for person in back + new:
            person.visits += 1
        return back + new

    def _offer(self):
        """Offers two arms, of which at least one is always active, or None for all arms."""
        return self._draw.sample(ARMS, 2) if self._draw.random() < 0.25 else None

    def _act(self, people):
        requests = []
        for person in people:
            arms = self._offer()
            request = {"experiment": self.name, "arms": arms, "baseline": (arms or ARMS)[0]}
            if person.last and person.id.startswith("visitor") and self._draw.random() < 0.2:
                request["previous_subject"], person.id = person.id, f"account-{person.id}"
            requests.append(request | {"subject": person.id})
        answers = self.api.batch("/act", requests)
        for person, request, answer in zip(people, requests, answers, strict=True):
            ends_at = datetime.fromisoformat(answer["expires_at"]).timestamp()
            person.last = answer["decision_id"]
            booked = self.books.setdefault(person.last, Booked(answer["arm"], self._step, ends_at))
            assert booked.arm == answer["arm"]
            # A later offer that shares no arm with the first would start a new own decision.
            if person.visits == 1 and not (self._override or self._is_local or request["arms"]):
                person.own, booked.credited = booked, 0.0

    def _decide_locally(self, person):
        policy, arms = Policy(self._policy), self._offer()
        places = policy.candidates(arms)
        control = policy.control_among(places)
        held_out = control is not None and policy.is_held_out(person.id)
        probabilities = (
            [float(at == control) for at in places]
            if held_out
            else policy.probabilities(places, None)
        )
        [index] = self._draw.choices(range(len(places)), probabilities)
        id_, at = policy.id_prefix + secrets.token_hex(16), round(self._clock.time() * 1_000)
        made = {"decision_id": id_, "at": at, "arm": policy.arms[places[index]], "arms": arms}
        made |= {"probability": probabilities[index], "holdout": held_out, "subject": person.id}
        reports = [
            {"decision_id": id_, "at": at, "reward": value, "feedback_id": secrets.token_hex(8)}
            for value in self._purchases(person)
        ]
        self._outbox.append((person, made, reports))

    def _upload(self):
        if not self._outbox:
            return
        body = {"experiment": self.name, "policy": self._policy}
        body["decisions"] = [made for _, made, _ in self._outbox]
        body["reports"] = [one for *_, reports in self._outbox for one in reports]
        assert self._send(body) == {"accepted"}
        ends_at = self._clock.time() + WINDOW_SECONDS
        for person, made, reports in self._outbox:
            person.last, total = made["decision_id"], sum(one["reward"] for one in reports)
            self.books[person.last] = Booked(made["arm"], self._step, ends_at, total)
        self._outbox, self._uploads = [], [*self._uploads, body]

    def _send(self, upload):
        answer = self.api.ok(
            "POST", "/upload", upload | {"sent_at": round(self._clock.time() * 1_000)}
        )
        return {one.get("status") or str(one) for one in answer["decisions"] + answer["reports"]}

    def _purchases(self, person):
        buys = self._draw.random() < (0.5 if person.visits > 1 else 0.05)
        return [float(self._draw.randint(5, 15))] if buys else []

    def _buy(self):
        now, orders = self._clock.time(), []
        for person in self._people:
            if person.last and now < self.books[person.last].ends_at:
                by_id = self._draw.random() < 0.5
                named = {"decision_id": person.last} if by_id else {"subject": person.id}
                for value in self._purchases(person):
                    order = {"reward": value, "feedback_id": secrets.token_hex(8)}
                    orders.append({"experiment": self.name} | named | order)
                    self.books[person.last].total += value
                    if person.own and now < person.own.ends_at:
                        person.own.credited += value
        results = self.api.batch("/feedback", orders + orders[:5])
        statuses = [one.get("status") or one for one in results]
        assert statuses == ["accepted"] * len(orders) + ["duplicate"] * len(orders[:5]), statuses

    def _meddle(self):
        path = f"/experiments/{self.name}"
        if self._draw.random() < 0.25:
            person = self._people.pop(self._draw.randrange(len(self._people)))
            self.api.ok("POST", f"{path}/erase", {"subject": person.id})
            for upload in self._uploads[-1:]:
                assert self._send(upload) == {"duplicate"}
        if self._step and self._draw.random() < 0.06:
            self.voided_steps.add(step := self._draw.randrange(self._step))
            times = (self._starts[step] + STEP_SECONDS * side for side in (-0.25, 0.5))
            start, end = (datetime.fromtimestamp(one, UTC).isoformat() for one in times)
            job = self.api.ok("POST", f"{path}/void", {"start": start, "end": end})
            assert self.api.finish(self.name, job)["status"] == "done"
