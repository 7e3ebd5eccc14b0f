"""The tuned constants. "Rows" names those of benchmarks/gate.py that need one."""

import numpy as np

# Rule 2: the permutation test.

MIN_PERMUTATIONS = 100
"""With fewer, whole replicates give p-values too coarse, and cases are permuted. Rows: 3 v 3."""
SHARES_BY_REPLICATE = np.array([0.38, 0.47, 0.15])
"""Of alpha, for mean shift, case collapse and subgroups. Rows: one broken; x 0.95."""
SHARES_BY_CASE = np.array([0.76, 0.19, 0.05])
"""The same where cases are permuted, and a collapse hardly shows. Rows: a tenth turned wrong."""
PRIOR_DF = 4
"""How many samples' worth of variance a case borrows from its check. Rows: one broken."""
WEIGHT_PRIOR_SHARE = 1 / 8
"""Of its check's variance, what a case adds to its own before it is weighted by the inverse."""
NEGLIGIBLE_T, STRIKING_T = 3.0, 5.0
"""Where one case's t starts to count as a collapse, and where it stands out. Rows: ten drop."""
COLLAPSE_TRIM = 0.98
"""The quantile at which the permuted evidence of collapses is cut off before it is scaled."""
MOST_GROUPS, SMALLEST_GROUP = 200, 3
"""How many groups are tested, the largest first, and the fewest cases that one must have."""
SERIAL_LAGS, MAX_DESIGN_EFFECT = 3, 2.5
"""How far apart cases may move together, and by how much. Rows: CaRS-50 without clusters."""
MIN_CLUSTER_EFFECT = 1.4
"""Even whole requests move together a little. Rows: CaRS-50 with clusters."""
TOGETHER_Z, TOGETHER_CONFIDENCE = 1.5, 0.95
"""By how many standard errors whole replicates must vary more than independent cases would, and
the quantile at which that is then allowed for."""
DF_BY_CASE = 10
"""For the detectable loss: the cost of estimating the design effect, found by simulation."""
DRIFT_COLLAPSE_SDS = 2.5
"""The allowance above the collapses that the reference's runs show among themselves."""
DRIFT_CONFIDENCE = 0.915
"""The quantile at which drift is allowed for. Rows: two pooled runs that drift."""
RETEST_SHARE = 0.6
"""Of alpha, for retests where there are any. Rows: 5 v 1, then retests."""
TREND_AGGREGATE_SHARE = 0.25
"""Of a trend's alpha, for precision, recall and the like. Rows: benchmarks/trend.py."""
TREND_DETAIL_SHARE = 0.1
"""Set aside before that, for the classes and fields that nobody named. Rows: 10 classes."""
TREND_SINGLE_RUN_SHARE = 0.05
"""Left by a trend to a statement's comparisons of single runs, which also test the groups."""

# Rule 3.

SIDE_TEST_SHARE = 0.2
"""Of alpha, for a rise in errors, and for a rise in a score of unknown direction."""

# Rule 4: the evidence of chance.

MIN_CHANCE_CASES = 3
"""The cases that must vary before a fall can be put down to chance. Rows: unchanged, 1 v 1."""
LARGE_FALL = 0.1
"""Of the scale. A fall of the whole by more is never cleared, nor is that of a class, a field or
a group whose intervals lie further apart. Rows: a small class is lost."""
LOAD_RISE = 0.5
"""Beyond its tolerance, the rise in latency that load may explain. Rows: latency, 1 v 1."""
PLUNGE_FACTOR = 3.0
"""Times the largest move that chance is seen to make. Rows: one case falling by 0.6."""
DEEP_FALL, CLEAR_GAIN = 6.0, 2.5
"""In standard deviations: a fall that is never cleared, even if it sits in few replicates, and a
gain beside which a collapse is a plunge."""
MIN_RETESTS, MAX_RETESTS = 4, 20
"""How often a case is asked again. The fewest reproduce a failure. Rows: then retests."""
MIN_REPLICATES = 3
"""The fewest that measure the noise of a figure."""

# Floors on the same cases.

INDEPENDENCE_DF = 6
"""How many replicates' worth of trust a floor puts in clusters varying independently. Real repeats
often vary half as much again, which five cannot show. Rows of benchmarks/contract.py: `year`."""
UNSEEN_SLIPS = 2.5
"""The slips that a floor on the same cases imagines among its replicates. In clusters they weigh
more, by the root of a cluster's size. Rows of benchmarks/contract.py: `year`, on one class."""

MIN_UNMATCHED = 20
"""Extracted values of a field, on each side, of which none being right points to a misreading."""
