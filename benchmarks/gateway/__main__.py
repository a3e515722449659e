import tempfile
from pathlib import Path

import typer

from benchmarks.gateway import processes
from benchmarks.gateway.providers import GOOD
from benchmarks.gateway.run import LIMIT, run


def main(proxy: bool = False, calls: int = 2_000, seed: int = 7000) -> None:
    """Sends calls through LiteLLM's router, or through its proxy."""
    with tempfile.TemporaryDirectory() as folder:
        found = run(processes.proxy if proxy else processes.router, Path(folder), calls, seed)
    use, late = found.report["metrics"]["cost"]["limit"], found.answers[len(found.answers) // 2 :]
    assert use
    reported = sum((one["metrics"] or {}).get("failed", 0) for one in found.log)
    print(f"Of the limit, by LiteLLM's count: {found.spend / LIMIT:.3f}")
    print(f"Of the limit, by the providers' bill: {found.billed / LIMIT:.3f}")
    print(f"Of the limit, by the report: {use['used']:.3f}")
    print(f"Good answers in the second half: {sum(t == GOOD for t, _ in late) / len(late):.3f}")
    print("Shares:", ", ".join(f"{one['name']} {one['share']:.0%}" for one in found.report["arms"]))
    print(f"Failed attempts: {found.failures}, of which {reported:.0f} were reported")
    answered = sum(text is not None for text, _ in found.during_outage)
    print(f"Answered while Longarm was down: {answered} of {len(found.during_outage)}")


typer.run(main)
