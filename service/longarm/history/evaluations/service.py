"""Starts evaluations."""

from longarm.common.errors import InvalidRequestError
from longarm.experiments import service as experiments
from longarm.experiments.jobs import repository as jobs
from longarm.experiments.jobs.model import Evaluate, Job
from longarm.experiments.model import Experiment
from longarm.experiments.patch import ExperimentPatch, patched
from longarm.keys.model import Caller
from longarm.runtime.engine import Engine
from longarm.runtime.unit_of_work import UnitOfWork

_KEPT = 10


async def start(engine: Engine, caller: Caller, name: str, plan: Evaluate) -> Job:
    """Queue an evaluation. Only the newest ten are kept, whether the older ones have
    ended or not.
    """
    experiment = await experiments.get(engine, caller, name)
    _check(experiment, plan)

    def apply(work: UnitOfWork, now: Experiment) -> Job:
        for job in jobs.newest(work.transaction, now.log, Evaluate, _KEPT)[_KEPT - 1 :]:
            jobs.remove_evaluations(work.transaction, now.log, up_to=job.id)
        return jobs.add(work.transaction, now.log, plan, work.now)

    return await engine.write(experiments.on_experiment(name, apply))


def _check(experiment: Experiment, plan: Evaluate) -> None:
    """Refuse at once a learner that could not serve this experiment."""
    if experiment.settings.has_private_context:
        raise InvalidRequestError(
            "this experiment's context is private, so its log has no arms to evaluate on"
        )
    settings = experiment.settings.model_copy(update={"metrics": {}})
    for learner in plan.learners:
        patched(settings, ExperimentPatch(learner=learner))
