# SPDX-License-Identifier: GPL-2.0
"""Compares the contexts from a recording of an imperfect PMU with those from the ideal one."""
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from profiles import Profile

# Options of lbr-record that approximate the public recordings of Skylake CPUs.
SKYLAKE_DEFECTS = {"skid": "0-8", "duplicates": 20}
# With paired=on, these options select the samples with and without the defects.
ACTUAL_SAMPLES, IDEAL_SAMPLES = "--tid=4242", "--tid=4243"


@dataclass(frozen=True)
class ContextAccuracy:
    """`false_edge_share` is the share of the counts under a call edge that the ideal profile lacks.

    `overlap` is Profile.compute_overlap() of the two profiles, with each context kept separate.
    """

    false_edge_share: float
    overlap: float


def list_call_edges(context: str) -> Iterator[tuple[str, str]]:
    """Yields ("main:3", "parse") and ("parse:1", "next") for "[main:3 @ parse:1 @ next]"."""
    for call_site, frame in pairwise(context.strip("[]").split(" @ ")):
        yield call_site, frame.split(":")[0]


def measure_context_accuracy(ideal: Profile, actual: Profile) -> ContextAccuracy:
    """Both profiles must be converted with RAW_CONTEXTS, from the same samples."""
    true_edges = {edge for context in ideal.get_roots() for edge in list_call_edges(context)}
    false_contexts = {context for context in actual.get_roots()
                      if not true_edges.issuperset(list_call_edges(context))}
    counts = actual.get_body_counts()
    false_counts = counts.filter(lambda path, kind, location: path[0] in false_contexts)
    return ContextAccuracy(false_counts.total() / counts.total(), ideal.compute_overlap(actual))
