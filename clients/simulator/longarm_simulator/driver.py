"""Plays learners on a real server, through the SDK alone."""

import secrets
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from longarm_client import Client, LongarmError, PrivateClient
from longarm_simulator.contenders import Contenders, label
from longarm_simulator.environments.base import Environment, Round, Scenario
from longarm_simulator.run_settings import RunSettings
from longarm_simulator.score import LearnerComparison, LearnerRun, Score
from longarm_table_reader import OnProgress

T = TypeVar("T")

_TIMEOUT_SECONDS = 60
_REFRESH_SECONDS = 0.05
"""How often a private client refreshes its policy. A simulation plays thousands of
rounds a second.
"""


def compare(
    url: str,
    key: str | None,
    scenario: Scenario,
    learners: Sequence[str],
    plan: RunSettings,
    progress: OnProgress = lambda done, total: None,
) -> LearnerComparison:
    """Play the same rounds with each learner, a kind or JSON, in an experiment of its own."""
    if plan.privacy:
        plan = replace(plan, privacy=_with_mechanism(plan.privacy, scenario))
    with ExitStack() as stack:
        client = stack.enter_context(Client(url, key, timeout=_TIMEOUT_SECONDS))
        contenders = Contenders(client)
        # All experiments are created first, so that a mistake in the last is found before any run.
        entries = []
        for learner in learners:
            world = scenario.build(plan.rounds, np.random.default_rng(plan.seed))
            settings = contenders.settings(learner, world.hints, plan.rounds, bool(plan.privacy))
            name = stack.enter_context(_experiment(client, world, settings, plan))
            entries.append((label(learner), settings, world, name))
        player: Client | PrivateClient = client
        if plan.privacy:
            private = PrivateClient(
                url, key, timeout=_TIMEOUT_SECONDS, refresh_seconds=_REFRESH_SECONDS, **plan.privacy
            )
            player = stack.enter_context(private)

        runs: list[LearnerRun] = []

        def advance(done: int) -> None:
            progress(len(runs) * plan.rounds + done, len(learners) * plan.rounds)

        for title, settings, world, name in entries:
            score = _play(player, name, world, plan, advance)
            runs.append(LearnerRun(title, settings, score, client.report(name)["learned"]))
    return LearnerComparison(scenario, plan, runs)


def _with_mechanism(privacy: Mapping[str, Any], scenario: Scenario) -> dict[str, Any]:
    """Unless a mechanism was named, the context is hidden too where the scenario declares it."""
    if scenario.declared_context and "mechanism" not in privacy:
        return {**privacy, "mechanism": "subset-selection", "context": scenario.declared_context}
    return {"mechanism": "laplace", **privacy}


@contextmanager
def _experiment(
    client: Client, world: Environment, learner: dict[str, Any], plan: RunSettings
) -> Iterator[str]:
    name = f"simulation-{secrets.token_hex(8)}"
    settings: dict[str, Any] = {"learner": learner, "privacy": plan.privacy}
    settings |= (
        {"factors": world.factors} if world.factors else {"arms": list(map(asdict, world.arms))}
    )
    client.create_experiment(name, objective=world.objective, seed=plan.seed, **settings)
    try:
        yield name
    except BaseException:
        with suppress(LongarmError):  # the first failure is the one to report
            client.delete_experiment(name)
        raise
    client.delete_experiment(name)


def _play(
    player: Client | PrivateClient,
    experiment: str,
    world: Environment,
    plan: RunSettings,
    advance: Callable[[int], None],
) -> Score:
    score = Score(world.objective)
    losing = np.random.default_rng([plan.seed, 1])
    waiting: deque[list[dict[str, Any]]] = deque()
    done = 0
    while rounds := list(islice(world.rounds, plan.batch)):
        requests = [_request(experiment, world, round_) for round_ in rounds]
        for round_, decision in zip(rounds, _succeeded(player.act_batch(requests)), strict=True):
            names, page = [arm.name for arm in round_.arms], decision.ranking or [decision]
            played = [names.index(one.arm) for one in page]
            score.record(round_, *played)
            scale = {} if round_.scale is None or plan.privacy else {"scale": round_.scale}
            reports = [
                {"decision": one, world.objective: round_.outcomes[arm] * (at < round_.depth)}
                | scale
                for at, (one, arm) in enumerate(zip(page, played, strict=True))
            ]
            waiting.append([] if losing.random() < plan.lost else reports)
        due = [waiting.popleft() for _ in range(len(waiting) - plan.delay)]
        _succeeded(player.feedback_batch(chain.from_iterable(due)))
        done += len(rounds)
        advance(done)
    _succeeded(player.feedback_batch(chain.from_iterable(waiting)))
    return score


def _request(experiment: str, world: Environment, round_: Round) -> dict[str, Any]:
    arms = None if round_.arms is world.arms else [asdict(arm) for arm in round_.arms]
    ranking = {"count": len(round_.attention)} if len(round_.attention) > 1 else {}
    return {"experiment": experiment, "context": round_.context, "arms": arms} | ranking


def _succeeded(results: Sequence[T | LongarmError]) -> list[T]:
    for result in results:
        if isinstance(result, LongarmError):
            raise result
    return [result for result in results if not isinstance(result, LongarmError)]
