"""Keeps each experiment's latest table, and fetches it again on a thread of its own."""

import threading
from collections.abc import Callable
from contextlib import suppress

from longarm_client._acting import logger
from longarm_client._errors import LongarmError, PrivacyError, UnavailableError
from longarm_client._managing import path
from longarm_client._private.arm_table import ArmTable
from longarm_client._private.noise import Privacy
from longarm_client._private.store import Store
from longarm_client._process import PerProcess
from longarm_client._runners import SyncRunner
from longarm_client._steps import Call, Steps, locally

_SECONDS_WITHOUT_A_TABLE = 1.0
"""Between attempts, while some experiment has no table at all."""


class ArmTables:
    """After an experiment's first `act`, its fetches follow the clock alone."""

    def __init__(
        self, privacy: Privacy, store: Store, runner: SyncRunner, refresh_seconds: float
    ) -> None:
        self._privacy, self._store, self._runner = privacy, store, runner
        self._refresh_seconds = refresh_seconds
        self._latest: dict[str, ArmTable | UnavailableError] = {}
        self._timer = PerProcess(lambda: _Timer(self._refresh, self._pause))
        # These import modules. A child that was forked while a thread did so would hang on them.
        runner._pool.get(), "host".encode("idna")

    def get(self, experiment: str) -> Steps[ArmTable]:
        """Only the first call for an experiment waits for the server."""
        latest = self._latest.get(experiment) or (yield from locally(self._fetch, experiment))
        self._timer.get()
        if isinstance(latest, UnavailableError):
            raise UnavailableError(*latest.args)
        return latest

    def known(self, experiment: str) -> ArmTable | None:
        """The latest table that this client or its store has. It sends nothing."""
        if isinstance(latest := self._latest.get(experiment), ArmTable):
            return latest
        if published := self._store.table(experiment):
            with suppress(LongarmError):  # A client with other settings may share the store.
                return ArmTable(experiment, published, self._privacy)
        return None

    def close(self) -> None:
        if timer := self._timer.made():
            timer.stop()
        self._runner.close()

    def _fetch(self, experiment: str) -> ArmTable | UnavailableError:
        """In an outage the table before stays. Any other refusal ends its use, and is raised."""
        latest: ArmTable | UnavailableError
        try:
            published = self._runner._answer(Call("GET", path(experiment, "private-policy")))
            latest = ArmTable(experiment, published, self._privacy)
            self._store.keep_table(experiment, published)
        except UnavailableError as error:
            logger.warning("the table of %r could not be fetched: %s", experiment, error)
            latest = self.known(experiment) or error
        except LongarmError as error:
            self._latest.pop(experiment, None)
            self._store.keep_table(experiment, None)
            if error.code == "not_local":
                raise PrivacyError(error.detail, "privacy_mismatch") from None
            raise
        self._latest[experiment] = latest
        return latest

    def _refresh(self) -> None:
        for experiment in list(self._latest):
            with suppress(LongarmError):  # The next `act` meets the same refusal, and raises it.
                self._fetch(experiment)

    def _pause(self) -> float:
        has_all = all(isinstance(one, ArmTable) for one in list(self._latest.values()))
        return min(self._refresh_seconds, float("inf") if has_all else _SECONDS_WITHOUT_A_TABLE)


class _Timer:
    def __init__(self, work: Callable[[], None], pause: Callable[[], float]) -> None:
        self._stopping = threading.Event()

        def repeat() -> None:
            while not self._stopping.wait(pause()):
                work()

        self._thread = threading.Thread(target=repeat, name="longarm-tables", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
