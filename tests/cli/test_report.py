from longarm.cli.terminal import interval_text


def test_it_shows_the_verdict_the_arms_and_the_lift(longarm, sqlite_api):
    name = sqlite_api.create(seed=1, holdout={"arm": "a", "share": 0.3})
    sqlite_api.play(name, 300, lambda arm: {"reward": {"a": 1, "b": 7}[arm]})
    report = sqlite_api.report(name)

    printed = longarm("report", name)
    assert printed.startswith("The learner beats the holdout")
    b, sizes = [line.split() for line in printed.splitlines() if line.strip().startswith("b ")]
    assert sizes == ["b", "7", "7", "7"]
    assert b[2:5] == [str(report["arms"][1]["decisions"])] * 2 + ["7"]
    assert f"Lift over the holdout: {report['lift']['estimate']:.3g} (" in printed
    assert longarm.json("report", name) == report


def test_it_shows_warnings_and_skipped_outcomes(longarm, sqlite_api):
    name = sqlite_api.create(seed=1, learner={"kind": "ftpl", "scale": 1e-6})
    sqlite_api.play(name, 100, lambda arm: {"reward": 1e6})
    printed = longarm("report", name)
    assert "Skipped" in printed
    assert "Warning: Most outcomes" in printed


def test_it_shows_the_context_keys_that_matter(longarm, sqlite_api):
    name = sqlite_api.create(seed=1, learner={"kind": "auto"})
    for plan in "ab" * 12:
        sqlite_api.play(
            name, 10, lambda arm, p=plan: {"reward": 3 * (arm == p)}, 10, context={"plan": plan}
        )
    [row] = [line.split() for line in longarm("report", name).splitlines() if "plan" in line]
    assert row[:2] == ["plan", f"{sqlite_api.report(name)['context'][0]['share']:.0%}"]


def test_a_narrow_interval_gets_the_digits_that_it_needs():
    shown = interval_text({"estimate": 12.3456, "low": 12.3411, "high": 12.3499})
    assert shown == "12.346 (12.341 to 12.35)"


def test_it_shows_metrics_positions_and_a_shadow(longarm, sqlite_api):
    metrics = {"cost": {"better": "lower", "limit": 4}}
    name = sqlite_api.create(learner={"kind": "auto"}, metrics=metrics, shadow=True)
    for slot in sqlite_api.act(name, count=2, baseline=["b", "a"])["ranking"]:
        sqlite_api.feedback(slot, reward=7, metrics={"cost": 3})
    shown = longarm("report", name)
    assert "Metric cost: mean 3; its limit is 4, of which 75% is used since 20" in shown
    assert "agreed with 75% of 2 decisions" in shown
    assert "Attention" in shown
