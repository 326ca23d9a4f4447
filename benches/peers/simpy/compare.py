#!/usr/bin/env python3
"""Time the reference models through their command line, beside the SimPy versions of two of them.

$PYTHON names an interpreter that has the packages in requirements.txt [default: this one].
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PYTHON = os.environ.get("PYTHON") or sys.executable

# Each model's first scenario, which is the one that its SimPy version has.
MODELS = {
    "treatment_centre": ["--scenario", "base"],
    "machine_shop": [],
    "inventory": ["--scenario", "20-40"],
    "erlang_a": ["--scenario", "50 agents"],
    "call_centre": [],
}
# The fastest of so many runs counts, each of about so many seconds.
RUNS, SECONDS = 3, 0.6
# One replication for each thread.
FEWEST = 2


def run(command):
    """Return the standard output of `command`, or end the script with its error."""
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def build():
    """Build the examples with the release profile, and return their paths by name."""
    print("Building the examples", file=sys.stderr)
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    command += ["--manifest-path", HERE.parents[2] / "Cargo.toml", *(f"--example={name}" for name in MODELS)]
    messages = map(json.loads, run(command).splitlines())
    return {it["target"]["name"]: it["executable"] for it in messages if it.get("executable")}


def per_replication(command):
    """Seconds per replication, without the start of the program. `command` lacks only their number."""

    def seconds(replications):
        start = time.perf_counter()
        run([*command, str(replications)])
        return time.perf_counter() - start

    def fastest(replications):
        return min(seconds(replications) for _ in range(RUNS))

    start_up = fastest(FEWEST)
    extra = FEWEST
    while (taken := seconds(FEWEST + extra) - start_up) < SECONDS / 5:
        extra *= 4
    extra = FEWEST * max(1, round(extra * SECONDS / taken / FEWEST))
    taken = fastest(FEWEST + extra) - start_up
    if taken < SECONDS / 5:
        sys.exit(f"the times of {command[0]} vary too much; run this on an idle machine")
    return taken / extra


def main():
    version = "import platform, simpy; print(f'SimPy {simpy.__version__} on Python {platform.python_version()}')"
    peer = run([PYTHON, "-c", version]).strip()
    examples = build()
    print(f"Wall-clock µs per replication of the first scenario, without the program's start. {peer}.\n")
    print("| Model | 1 thread | 2 threads | Gain from 2 | SimPy | SimPy / 1 thread | SimPy / 2 threads |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, scenario in MODELS.items():
        command = [examples[name], *scenario]
        one, two = (per_replication([*command, "--threads", count, "--replications"]) for count in "12")
        cells = [name, f"{one * 1e6:,.1f}", f"{two * 1e6:,.1f}", f"{one / two:.2f}x", "", "", ""]
        if (script := HERE / f"{name}.py").exists():
            simpy = per_replication([PYTHON, script])
            cells[4:] = f"{simpy * 1e6:,.0f}", f"{simpy / one:.0f}x", f"{simpy / two:.0f}x"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
