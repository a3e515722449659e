"""What the blocking and the async private clients share: their options and their resources."""

import math
from os import PathLike

from longarm_client._private.arm_tables import ArmTables
from longarm_client._private.courier import Courier
from longarm_client._private.declared import Declared, checked
from longarm_client._private.noise import Mechanism, Privacy
from longarm_client._private.on_device import OnDevice
from longarm_client._private.reporting import Reporting
from longarm_client._private.store import Store
from longarm_client._process import PerProcess
from longarm_client._runners import (
    DEFAULT_RETRIES,
    DEFAULT_TIMEOUT,
    Http,
    Runner,
)


class PrivateRunner(Runner[Http]):
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        epsilon: float,
        low: float,
        high: float,
        mechanism: Mechanism | None = None,
        context: Declared | None = None,
        budget: float | None = None,
        store: str | PathLike[str] | None = None,
        refresh_seconds: float = 60,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        """The experiment must have the very `epsilon`, `low`, `high`, `mechanism` and `context`.

        `context` has each key's possible values. With it, the client draws its own arms, from a
        table that it fetches every `refresh_seconds`. Without it, `mechanism` is "laplace" unless
        it is given.

        `budget` is the total ε that one person may spend. `store` is the file that keeps budgets
        and scheduled reports across restarts. The rest is as for `Client`.
        """
        declared = None if context is None else checked(context)
        mechanism = mechanism or ("subset-selection" if declared else "laplace")
        privacy = Privacy(float(epsilon), float(low), float(high), mechanism, declared)
        if not 0 < refresh_seconds < 1e9:
            raise ValueError("`refresh_seconds` must be a number of seconds above 0")
        if budget is not None and not 0 <= budget < math.inf:
            raise ValueError("`budget` must be a finite number, at least 0")
        if budget is not None and not store:
            raise ValueError("`budget` needs a `store`, or a restart would refill it")
        super().__init__(url, key, timeout=timeout, retries=retries)
        self._store = Store(store, server=str(self._address.copy_with(userinfo=b"")).rstrip("/"))
        parts = privacy, budget, self._store, self._outages
        if declared:
            tables = ArmTables(privacy, self._store, self._blocking_copy(), refresh_seconds)
            self._reporting: Reporting = OnDevice(*parts, tables)
        else:
            self._reporting = Reporting(*parts)
        self._courier = PerProcess(lambda: Courier(self._store, self._blocking_copy()))
        self._operations()

    def _operations(self) -> Reporting:
        if self._store.persists:
            self._courier.get()  # a forked child has lost its parent's thread
        return self._reporting

    def _release(self) -> None:
        if courier := self._courier.made():
            courier.stop()
        self._reporting.close()
        self._store.close()
        super()._release()
