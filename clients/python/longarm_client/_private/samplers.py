"""Exact samplers, in integers, from the operating system's secure generator.

Floating-point noise would betray the outcome in its low bits. The method is that of Canonne,
Kamath and Steinke, "The Discrete Gaussian for Differential Privacy" (2020), section 5.
"""

from fractions import Fraction
from secrets import randbelow


def discrete_laplace(rate: Fraction) -> int:
    """An integer k, with a probability proportional to exp(−rate·|k|)."""
    numerator, denominator = rate.as_integer_ratio()
    while True:
        # remainder + denominator·wholes is geometric, with ratio exp(−1/denominator).
        remainder = randbelow(denominator)
        if not _bernoulli_exp(remainder, denominator):
            continue
        wholes = 0
        while _bernoulli_exp(1, 1):
            wholes += 1
        size = (remainder + denominator * wholes) // numerator
        negative = randbelow(2)
        if size or not negative:  # or else 0 would be drawn under both signs
            return -size if negative else size


def leaves_out(epsilon: Fraction, symbols: int, size: int) -> bool:
    """Whether a report of `size` of the symbols leaves out the true one.

    The odds of that are exp(−epsilon) times those of a subset that is picked blindly.
    """
    while randbelow(symbols) >= size:
        if _bernoulli_exp(*epsilon.as_integer_ratio()):
            return True
    return False


def _bernoulli_exp(numerator: int, denominator: int) -> bool:
    """True with probability exp(−numerator/denominator)."""
    while numerator > denominator:
        if not _bernoulli_exp(1, 1):
            return False
        numerator -= denominator
    trial = 1
    while randbelow(denominator * trial) < numerator:
        trial += 1
    return trial % 2 == 1
