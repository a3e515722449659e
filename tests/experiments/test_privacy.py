import math

import numpy as np
import pytest

from longarm.common.errors import InvalidRequestError
from longarm.experiments.privacy import STEPS, Privacy
from tests.support.experiments import new_bandit


@pytest.mark.parametrize("epsilon", [0.1, 1, 5])
@pytest.mark.parametrize("fraction", [0, 0.25, 1])
def test_estimates_are_unbiased_and_within_the_noise_scale(epsilon, fraction):
    one = (1 + fraction * math.expm1(epsilon)) / (math.exp(epsilon) + 1)
    noise = 16 * np.arange(-round(2 * STEPS / epsilon), round(2 * STEPS / epsilon) + 1)
    laws = {
        "one-bit": ([0, 1], np.array([1 - one, one])),
        "laplace": (round(fraction * STEPS) + noise, np.exp(-epsilon * abs(noise) / STEPS)),
    }
    for mechanism, (reports, chances) in laws.items():
        privacy = Privacy(epsilon=epsilon, low=-10, high=30, mechanism=mechanism)
        estimates = np.array([privacy.estimate(int(report)) for report in reports])
        assert np.average(estimates, weights=chances) == pytest.approx(
            -10 + 40 * fraction, abs=1e-6
        )
        second_moment = np.average(privacy.fraction(estimates) ** 2, weights=chances)
        assert second_moment <= 1.001 * privacy.noise_scale**2


def test_only_what_no_honest_client_sends_is_refused():
    privacy = Privacy(epsilon=1, low=0, high=1)
    beyond_one_in_2_to_the_64 = math.ceil(64 * math.log(2) * STEPS)
    assert privacy.estimate(-beyond_one_in_2_to_the_64) < -44
    assert privacy.estimate(STEPS + beyond_one_in_2_to_the_64) > 45
    with pytest.raises(InvalidRequestError):
        privacy.estimate(10**400)
    with pytest.raises(InvalidRequestError):
        Privacy(epsilon=1, low=0, high=1, mechanism="one-bit").estimate(2)


@pytest.mark.parametrize(("epsilon", "scale"), [(0.5, math.sqrt(3) / 0.5), (2, math.sqrt(1.5))])
def test_ftpl_takes_its_scale_from_epsilon(epsilon, scale):
    privacy = {"epsilon": epsilon, "low": 0, "high": 100}
    settings = new_bandit(learner={"kind": "ftpl"}, privacy=privacy).experiment.settings
    told = settings.learner.under_noise(settings.privacy.noise_scale, settings.privacy.width)
    assert (told.moment, told.scale) == (2, pytest.approx(scale))
