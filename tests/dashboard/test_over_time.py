"""The charts of an experiment that runs for days, months and years, by a controlled clock."""

import html
import re
from datetime import UTC, datetime

import pytest

from tests.dashboard.reading import text_of
from tests.support.api import serving
from tests.support.clock import Clock

HOUR, DAY = 3_600, 86_400
START = datetime(2030, 11, 20, 9, 30, tzinfo=UTC).timestamp()


def chart(page, name):
    """Its labels along the time axis, and its table as {period: cells}."""
    part = re.search(rf'id="{name}".*?</section>', page.text, re.S).group()
    rows = [re.findall("<td.*?>(.*?)</td>", row) for row in re.findall("<tr><td.*?</tr>", part)]
    table = {row[0]: [html.unescape(cell) for cell in row[1:]] for row in rows}
    return re.findall('<text y="18">(.*?)</text>', part), table


@pytest.mark.thorough
def test_the_charts_keep_time_as_it_passes(tmp_path):
    clock = Clock(tmp_path, START)
    with serving(f"sqlite:///{tmp_path}/time.db", clock=clock) as api:
        name = api.create()

        def run(arm, reward, steps, seconds):
            for _ in range(steps):
                clock.move(seconds)
                api.play(name, 2, lambda _: {"reward": reward}, batch=2, arms=[arm])
            return api.get(f"/dashboard/{name}")

        ticks, traffic = chart(run("a", 1, 20, HOUR), "traffic")
        assert {"Nov 21", "12:00"} <= {*ticks}
        assert {*map(tuple, traffic.values())} == {("100%", "0%")}

        page = run("b", 3, 60, 2 * DAY)
        (ticks, traffic), (_, outcomes) = chart(page, "traffic"), chart(page, "outcomes")
        assert all(re.fullmatch(r"[A-Z][a-z]{2} \d\d", tick) for tick in ticks)
        assert len(ticks) >= 2
        assert min(traffic) <= "2030-11-20 10:30" < "2031-03-14" < max(traffic) < "2031-03-22"
        assert (traffic[max(traffic)], outcomes[max(outcomes)]) == (["0%", "100%"], ["3"])
        assert "Running" in text_of(page, "heading")

        clock.move(700 * DAY)
        page = api.get(f"/dashboard/{name}")
        assert "Idle" in text_of(page, "heading")
        assert "700 days ago" in text_of(page, "totals")

        ticks, traffic = chart(run("a", 1, 1, HOUR), "traffic")
        assert len({*ticks}) == len(ticks) >= 2
        assert all(re.fullmatch(r"[A-Z][a-z]{2} 203\d", tick) for tick in ticks)
        assert not [period for period in traffic if "2031-04" < period < "2033"]
