#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Compare two LLVM sample profiles in text form, whatever their order.

Exits 0 when every total, head, body count, call target and metadata line is
equal or, with --min-overlap, when the body counts overlap by at least X.
Overlap is the sum over locations of the smaller share of each profile's total.
--flatten first adds up all contexts and inlined copies of each function.
"""
import argparse
import sys
from collections import Counter
from pathlib import Path

DUPLICATED = 4


class Profile(Counter):
    """Counts keyed by (inline path, entry kind, location). A missing count differs from zero."""

    @classmethod
    def read(cls, path):
        entries, stack = cls(), []
        for line in Path(path).read_text(errors="surrogateescape").splitlines():
            text = line.strip()
            if not text or text.startswith("#"):
                continue
            del stack[len(line) - len(line.lstrip(" ")):]
            inline_path = tuple(stack)
            if not stack:
                name, total, head = text.rsplit(":", 2)
                stack.append(name)
                entries[(name,), "total", ""] += int(total)
                entries[(name,), "head", ""] += int(head)
                continue
            location, _, rest = text.partition(": ")
            count, *targets = rest.split(" ")
            if text.startswith("!"):
                entries[inline_path, "metadata", location] += int(rest or 1)
            elif count.isdigit():
                entries[inline_path, "body", location] += int(count)
                for target in targets:
                    callee, calls = target.rsplit(":", 1)
                    entries[inline_path, "call", f"{location} {callee}"] += int(calls)
            else:
                callee, total = rest.rsplit(":", 1)
                stack.append(f"{location} @ {callee}")
                entries[tuple(stack), "total", ""] += int(total)
        return entries

    def filter(self, predicate):
        """Returns the entries for which predicate(path, kind, location) is true."""
        return Profile({key: count for key, count in self.items() if predicate(*key)})

    def without_attributes(self):
        return self.filter(lambda path, kind, location: location != "!Attributes")

    def get_body_counts(self):
        return self.filter(lambda path, kind, location: kind == "body")

    def flatten(self):
        """Returns the body counts, summed over all contexts and inlined copies of each function.

        An inlinee that is duplicated into its base profile counts only there.
        """
        duplicated = {path for (path, _, location), attributes in self.items()
                      if location == "!Attributes" and attributes & DUPLICATED}
        counts = Profile()
        for (path, kind, location), count in self.get_body_counts().items():
            if not any(path[:length] in duplicated for length in range(2, len(path) + 1)):
                counts[(get_leaf_function(path),), kind, location] += count
        return counts

    def get_function_counts(self, function):
        """Returns the flattened counts of `function`, by location."""
        return {key[2]: count for key, count in self.flatten().items() if key[0] == (function,)}

    def get_roots(self):
        """Returns the names of the top-level functions or contexts."""
        return {path[0] for path, _, _ in self}

    def get_functions(self):
        return {get_leaf_function(path) for path, _, _ in self}

    def get_callees(self):
        return {location.split(" ", 1)[1] for _, kind, location in self if kind == "call"}

    def list_differences(self, actual):
        keys = {key for key, _ in self.items() ^ actual.items()}
        return [f"{' / '.join(key[0])} {key[1]} {key[2]}: "
                f"expected {self.get(key)}, got {actual.get(key)}"
                for key in sorted(keys)]

    def compute_overlap(self, other):
        a, b = self.get_body_counts(), other.get_body_counts()
        total_a, total_b = a.total() or 1, b.total() or 1
        return sum(min(count / total_a, b[key] / total_b) for key, count in a.items())


def get_leaf_function(path):
    return path[-1].rsplit(" @ ", 1)[-1].strip("[]")


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--flatten", action="store_true")
    parser.add_argument("--min-overlap", type=float, metavar="X")
    parser.add_argument("expected", type=Profile.read)
    parser.add_argument("actual", type=Profile.read)
    args = parser.parse_args()
    expected, actual = args.expected, args.actual
    if args.flatten:
        expected, actual = expected.flatten(), actual.flatten()
    differences, overlap = expected.list_differences(actual), expected.compute_overlap(actual)
    if args.min_overlap is None:
        print(*differences[:10], sep="\n")
    print(f"{len(differences)} of {len(expected)} entries differ; overlap {overlap:.4f}")
    if args.min_overlap is None:
        return int(bool(differences) or not expected)
    return int(overlap < args.min_overlap)


if __name__ == "__main__":
    sys.exit(main())
