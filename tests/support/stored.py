"""What a server has stored, read behind its back."""

from contextlib import closing

from longarm.database import codec
from longarm.database.connection import Database
from longarm.experiments import repository as experiments
from longarm.experiments.jobs.model import Rebuild
from longarm.history.rebuilds.replay import Replay


def query(database_url, work):
    with closing(Database(database_url)) as database:
        return database.run(work)


def stored_experiment(database_url, name):
    return query(database_url, lambda transaction: experiments.by_names(transaction, [name]))[0]


def assert_learner_matches_log(database_url, name):
    """To the last bit, the stored learner and totals are those that the log leads to."""

    def replay_log(transaction):
        [experiment] = experiments.by_names(transaction, [name])
        replay = Replay(experiment, Rebuild(summary="a check"))
        while replay.step(transaction):
            pass
        return experiment, replay

    experiment, replay = query(database_url, replay_log)
    replay.learning.policy.choices = experiment.learning.policy.choices
    assert as_bytes(replay.learning) == as_bytes(experiment.learning)


def as_bytes(learning):
    return codec.encode([learning.policy.dump(), learning.results, learning.history])
