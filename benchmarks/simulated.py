"""An invented noisy suite, for measuring the gate where the truth is known."""

import numpy as np
import pandas as pd


def pass_probabilities(rng, cases=100):
    """70% of cases nearly always pass (these come first), 20% waver and 10% nearly always fail."""
    steady, wavering = round(0.7 * cases), round(0.2 * cases)
    failing = cases - steady - wavering
    return np.r_[np.full(steady, 0.995), rng.uniform(0.3, 0.7, wavering), np.full(failing, 0.005)]


def draw(rng, probabilities, samples=5):
    """Cases by samples: 1 for a pass."""
    return (rng.random((len(probabilities), samples)) < probabilities[:, None]).astype(float)


def table(scores, check="score", **columns):
    """The plain table of a cases by samples array. `columns` are scalars, by case or by sample."""
    cases, samples = scores.shape

    def spread(values):
        values = np.asarray(values)
        return np.broadcast_to(
            values[:, None] if values.ndim == 1 else values, scores.shape
        ).ravel()

    every = {"case_id": np.arange(cases), "sample": np.arange(samples)[None], "check": check}
    return pd.DataFrame({k: spread(v) for k, v in (every | {"score": scores} | columns).items()})
