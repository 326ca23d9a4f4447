"""An urgent-care treatment centre, after Monks and Harper's treat-sim: the base case, in minutes."""

import math
from functools import partial

import simpy

import replications

STOP = 1140
ARRIVALS_IN_30_DAYS = (71, 84, 265, 313, 444, 788, 942, 542, 494, 361, 348, 866, 541, 345, 159, 122, 66, 63)
ARRIVALS_PER_MINUTE = [count / 30 / 60 for count in ARRIVALS_IN_30_DAYS]
TRAUMA_SHARE = 0.12
MINOR_TREATED_SHARE = 0.6


def lognormal(rng, mean, variance):
    sigma = math.sqrt(math.log(1 + variance / mean**2))
    return partial(rng.lognormvariate, math.log(mean) - sigma**2 / 2, sigma)


class Stage:
    def __init__(self, env, name, servers, duration):
        self.env = env
        self.name = name
        self.servers = simpy.Resource(env, servers)
        self.duration = duration
        self.waits = []
        self.busy = 0.0

    def visit(self):
        env = self.env
        queued = env.now
        with self.servers.request() as request:
            yield request
            now = env.now
            self.waits.append(now - queued)
            duration = self.duration()
            self.busy += min(duration, STOP - now)
            yield env.timeout(duration)


def replicate(rng):
    env = simpy.Environment()
    stages = (
        Stage(env, "triage", 1, partial(rng.expovariate, 1 / 3)),
        Stage(env, "registration", 1, lognormal(rng, 5, 2)),
        Stage(env, "examination", 3, lambda: max(0.5, rng.gauss(16, math.sqrt(3)))),
        Stage(env, "minor cubicle", 1, lognormal(rng, 13.3, 2)),
        Stage(env, "stabilisation", 2, partial(rng.expovariate, 1 / 90)),
        Stage(env, "trauma cubicle", 1, lognormal(rng, 30, 4)),
    )
    triage, registration, examination, minor_cubicle, stabilisation, trauma_cubicle = stages
    minor_stays, trauma_stays = [], []
    arrivals = 0

    def patient(route, stays):
        arrived = env.now
        for stage in route:
            yield from stage.visit()
        stays.append(env.now - arrived)

    def source():
        nonlocal arrivals
        while True:
            # As published: the whole gap is drawn at the rate in force when it begins.
            hour = int(env.now // 60) % len(ARRIVALS_PER_MINUTE)
            yield env.timeout(rng.expovariate(ARRIVALS_PER_MINUTE[hour]))
            arrivals += 1
            if rng.random() < TRAUMA_SHARE:
                env.process(patient((triage, stabilisation, trauma_cubicle), trauma_stays))
            elif rng.random() < MINOR_TREATED_SHARE:
                env.process(patient((triage, registration, examination, minor_cubicle), minor_stays))
            else:
                env.process(patient((triage, registration, examination), minor_stays))

    env.process(source())
    env.run(until=STOP)

    times = {f"wait {stage.name}": stage.waits for stage in stages}
    times |= {"stay minor": minor_stays, "stay trauma": trauma_stays}
    return (
        {"arrivals": arrivals, "departures": len(minor_stays) + len(trauma_stays)}
        | {name: sum(values) / len(values) for name, values in times.items() if values}
        | {f"utilisation {stage.name}": stage.busy / (STOP * stage.servers.capacity) for stage in stages}
    )


if __name__ == "__main__":
    replications.main(__doc__, replicate)
