"""What a metric is, and each one. Importing this package registers those that are built in."""

from digline.analysis.metrics.builtin import (
    ACCURACY,
    COST,
    F1,
    LATENCY,
    MEAN,
    PASS_RATE,
    PRECISION,
    RECALL,
)
from digline.analysis.metrics.definition import (
    METRICS,
    Metric,
    Tally,
    get_metric,
    metrics_from,
    register,
)

__all__ = [
    "ACCURACY",
    "COST",
    "F1",
    "LATENCY",
    "MEAN",
    "METRICS",
    "PASS_RATE",
    "PRECISION",
    "RECALL",
    "Metric",
    "Tally",
    "get_metric",
    "metrics_from",
    "register",
]
