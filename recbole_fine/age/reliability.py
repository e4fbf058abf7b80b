"""How far to trust each source of evidence, as the training data show it."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from recbole_fine.age.scale import Floats, Indexes

# A first guess counts as this many observations, so it stands on a small dataset and yields on a large one.
PRIOR_WEIGHT = 10
STRAY_PRIOR_WEIGHT = 2  # less, so that even a small shop can show that its purchases ignore age


def stray_share(lifts: Floats, guess: float) -> float:
    """The likeliest share of observations that have nothing to do with age.

    Each lift is how many times likelier than chance an observation was, as predicted without it.
    """
    lifts = lifts[np.abs(lifts - 1) > 1e-3].astype(np.float64)

    def surprise(stray: float) -> float:
        prior = STRAY_PRIOR_WEIGHT * (guess * np.log(stray) + (1 - guess) * np.log1p(-stray))
        return -float(np.log(stray + (1 - stray) * lifts).sum() + prior)

    return float(minimize_scalar(surprise, bounds=(0.01, 0.999), options={"xatol": 1e-3}).x)


def stray_shares(lifts: Floats, source: Indexes, guesses: Floats) -> Floats:
    return np.array([stray_share(lifts[source == index], guess) for index, guess in enumerate(guesses)])


def clearly_better(lifts: Floats, than: Floats) -> bool:
    """Whether some predictions beat others of the same observations by more than a standard error."""

    def score(lifts: Floats) -> Floats:
        stray = stray_share(lifts, 0.5)
        return np.asarray(np.log(stray + (1 - stray) * lifts))

    gain = score(lifts) - score(than)
    return bool(gain.sum() > np.sqrt(gain @ gain))


def true_ages(said: Floats, unit: Floats, time: Floats, pairs: Indexes) -> tuple[Floats, Floats]:
    """The mean and deviation of the age behind each stated one, which was rounded to `unit`.

    People round down ("2" until the third birthday) and misremember. How much is learned from `pairs`
    [2, n] of one writer's mentions, which give the same birth date whenever they are about the same child.
    """

    def ages(settings: Floats, rows: Indexes) -> tuple[Floats, Floats]:
        rounding, log_error = settings[:2]
        error = np.exp(log_error) * (said[rows] + 0.5)
        return said[rows] + rounding * unit[rows], np.sqrt(unit[rows] ** 2 / 12 + error**2)

    guess, doubt = np.array([0.35, np.log(0.08), 0.0]), np.array([0.15, 0.5, 1.5])

    def surprise(settings: Floats) -> float:
        mean, deviation = ages(settings, pairs)
        gap, spread = np.subtract(*(time[pairs] - mean)), np.hypot(*deviation)
        same_child = np.exp(-0.5 * (gap / spread) ** 2) / (spread * np.sqrt(2 * np.pi))
        siblings = np.exp(-np.abs(gap) / 3) / 6
        odds = np.exp(settings[2])
        fit = np.log((odds * same_child + siblings) / (odds + 1)).sum()
        return float(0.5 * (((settings - guess) / doubt) ** 2).sum() - fit)

    return ages(minimize(surprise, guess, bounds=[(0, 0.5), (-4, -1.5), (-5, 5)]).x, np.arange(len(said)))
