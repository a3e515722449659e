"""A `Bandit` whose arms are drawn by the Python SDK, from policies that are refreshed only so
often.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from random import Random
from typing import Any, Unpack

from longarm import Bandit
from longarm.common.instants import MILLISECOND
from longarm.local_decisions.making import examples_wanted, make_policy
from longarm.local_decisions.recording import record_local
from longarm_client import Decision, LongarmError, types
from longarm_client._local.deciding import Decider
from longarm_client._local.outbox import Outbox
from longarm_client._local.policy import Policy


class LocalPolicyBandit(Bandit):
    """Makes a new policy after `every` decisions, and at once when the settings change."""

    def __init__(
        self, every: int, *, clock: Callable[[], float], **settings: Unpack[types.Settings]
    ) -> None:
        super().__init__(clock=clock, **settings)
        self._workspace.experiment.state.local.signing_key = b"any"
        self._every, self._draw = every, Random(settings.get("seed"))
        self._publish()

    def update(self, **changes: Unpack[types.SettingsPatch]) -> None:
        super().update(**changes)
        self._publish()

    def act_batch(self, requests: Iterable[Mapping[str, Any]]) -> list[Decision | LongarmError]:
        return list(map(self._decide, requests))

    def _decide(self, request: Mapping[str, Any]) -> Decision:
        space, sdk = self._workspace, Decider(Outbox(1), self._draw)
        space.begin(self._now())
        if space.experiment.state.draws % self._every == 0:
            self._publish()
        asked = request.get("context"), request.get("arms"), request.get("subject")
        decision = sdk.act("run", self._policy, *asked, request.get("distribution", False))
        made = json.loads(sdk.outbox.waiting()[0].decisions[0])
        record_local(space, [made], self._published, False, space.now - made["at"] * MILLISECOND)
        space.end()
        return decision

    def _publish(self) -> None:
        space = self._workspace
        newest = islice(reversed(space.rows.decisions.values()), examples_wanted(space.experiment))
        self._published = make_policy(space.experiment, space.find, list(newest), space.now)
        self._policy = Policy(self._published.model_dump())
