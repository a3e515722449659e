"""What a ranking costs beside one choice, on a real server."""

import time
from statistics import median

from longarm_client import Client
from longarm_client.types import ArmSettings
from longarm_simulator.server import temporary_server

_ARMS, _POSITIONS = 200, 10


def ratios(turns: int) -> dict[str, float]:
    found = {}
    with temporary_server(None) as url, Client(url, "", timeout=60) as client:
        for name in ("plain", "features"):
            arms: list[ArmSettings] = [{"name": f"arm-{n}"} for n in range(_ARMS)]
            context = {"interest": "t1", "age": 30} if name == "features" else None
            for n, arm in enumerate(arms if context else ()):
                arm["features"] = {"topic": f"t{n % 6}", "minutes": n % 11}
            client.create_experiment(name, arms=arms)
            for n in range(300):
                client.feedback(client.act(name, context=context), reward=n % 3)
            seconds: dict[int | None, list[float]] = {None: [], _POSITIONS: []}
            for _ in range(turns):
                for count, times in seconds.items():
                    start = time.perf_counter()
                    client.act(name, context=context, count=count)
                    times.append(time.perf_counter() - start)
            found[name] = median(seconds[_POSITIONS]) / median(seconds[None])
    return found
