"""Ten machines and one repairer whom failures take off side jobs, in minutes."""

import simpy

import replications

MACHINES = 10
MEAN_TIME_TO_FAILURE = 300
REPAIR = 30
SIDE_JOB = 30
WARM_UP = 1440
MEASURED = 40320
URGENT, ROUTINE = 0, 1


class Shop:
    def __init__(self, rng):
        self.env = simpy.Environment()
        self.rng = rng
        self.repairer = simpy.PreemptiveResource(self.env)
        self.broken = 0
        self.reset()
        for _ in range(MACHINES):
            self.env.process(self.machine())
        self.env.process(self.side_work())

    def reset(self):
        self.parts = self.repairs = self.side_jobs = 0
        self.minutes_down = self.broken_area = 0.0
        self.changed = self.env.now

    def count_broken(self, change):
        self.broken_area += self.broken * (self.env.now - self.changed)
        self.changed = self.env.now
        self.broken += change

    def part_work(self):
        while (work := self.rng.gauss(10, 2)) <= 0:
            pass
        return work

    def failure(self, machine):
        yield self.env.timeout(self.rng.expovariate(1 / MEAN_TIME_TO_FAILURE))
        machine.interrupt()

    def machine(self):
        env = self.env
        work = self.part_work()
        while True:
            env.process(self.failure(env.active_process))
            try:
                while True:
                    began = env.now
                    yield env.timeout(work)
                    self.parts += 1
                    work = self.part_work()
            except simpy.Interrupt:
                failed = env.now
                work -= failed - began
            self.count_broken(+1)
            with self.repairer.request(priority=URGENT) as request:
                yield request
                yield env.timeout(REPAIR)
            self.count_broken(-1)
            self.repairs += 1
            self.minutes_down += env.now - failed

    def side_work(self):
        env = self.env
        work = SIDE_JOB
        while True:
            with self.repairer.request(priority=ROUTINE) as request:
                yield request
                try:
                    while True:
                        began = env.now
                        yield env.timeout(work)
                        self.side_jobs += 1
                        work = SIDE_JOB
                except simpy.Interrupt:
                    work -= env.now - began


def replicate(rng):
    shop = Shop(rng)
    shop.env.run(until=WARM_UP)
    shop.reset()
    shop.env.run(until=WARM_UP + MEASURED)
    shop.count_broken(0)
    return {
        "parts per machine": shop.parts / MACHINES,
        "availability": 1 - shop.broken_area / (MACHINES * MEASURED),
        "repairs": shop.repairs,
        "minutes down per failure": shop.minutes_down / shop.repairs,
        "side jobs finished": shop.side_jobs,
    }


if __name__ == "__main__":
    replications.main(__doc__, replicate)
