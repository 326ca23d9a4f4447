"""The command line that the SimPy models share."""

import argparse
import math
import random
import statistics
from collections import defaultdict


def main(description, replicate):
    """Run `replicate(rng)`, which returns a dict of measures, and print each measure's mean."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("replications", type=int)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.replications < 1:
        parser.error("replications must be at least 1")

    rng = random.Random(arguments.seed)
    samples = defaultdict(list)
    for _ in range(arguments.replications):
        for name, value in replicate(rng).items():
            samples[name].append(value)

    print(f"{'measure':<28}{'mean':>12}{'std. error':>12}")
    for name, values in samples.items():
        mean = statistics.fmean(values)
        error = statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else math.nan
        print(f"{name:<28}{mean:>12.4f}{error:>12.4f}")
