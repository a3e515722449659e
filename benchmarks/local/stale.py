"""An experiment in memory whose arms are drawn by the Python SDK, from policies that age."""

import json
from collections import deque
from collections.abc import Mapping
from random import Random
from typing import Any

from benchmarks.in_memory import InMemory
from longarm.decisions.model import Chosen, Decision
from longarm.decisions.questions import Question
from longarm.local.checking import arms_of, as_chosen
from longarm.local.making import examples_wanted, make_policy
from longarm.local.schemas import LocalDecision
from longarm_client._local.deciding import Deciding
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy


class Stale(InMemory):
    """A policy is made every so many decisions, and at once when the settings change."""

    def __init__(self, settings: Mapping[str, Any], seed: int, every: int) -> None:
        super().__init__(settings, seed)
        self.experiment.traffic.local.signing_key = b"any"
        self._every, self._draw = every, Random(seed)
        self._recent: deque[Decision] = deque(maxlen=examples_wanted(self.experiment))
        self.publish()

    def decide(self, *args: Any, **options: Any) -> Decision:
        self._recent.appendleft(decision := super().decide(*args, **options))
        return decision

    def publish(self) -> None:
        self._settings = self.experiment.settings
        self.published = make_policy(self.experiment, self._reader, self._recent, now=0)
        self._policy = Policy(self.published.model_dump())
        self._arms = arms_of(self.experiment, self.published, public=False, now=0)

    def _choose(self, question: Question) -> list[Chosen]:
        if question.draw % self._every == 0 or self._settings is not self.experiment.settings:
            self.publish()
        names = [arm.name for arm in question.candidates.arms()]
        offered = None if names == self._policy.arms else names
        sdk = Deciding(Outbox(1), self._draw)
        sdk.act("run", self._policy, question.context, offered, question.subject, False)
        claim = LocalDecision(**json.loads(sdk.outbox.waiting()[0].decisions[0]))
        chosen = as_chosen(self.published, self._policy, self._arms, claim, question.pending)
        chosen.draw = question.draw
        return [chosen]
