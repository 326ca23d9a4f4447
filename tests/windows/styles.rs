//! One two-server system in every modelling style, against a direct calculation.

use std::rc::Rc;

use jsim::prelude::*;
use jsim::rand::SeedableRng;
use jsim::rand_distr::Distribution;

use crate::{assert_refused, create_experiment, get_value, run_complete};

const JOB_COUNT: usize = 400;

#[derive(Clone, Copy)]
struct Job {
    arrival: f64,
    work: f64,
}

/// Times are multiples of 2^-20, so that all sums are exact.
fn generate_jobs(mean_work: f64) -> Vec<Job> {
    let mut generator = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let mut draw =
        |mean: f64| (Exponential::mean(mean).sample(&mut generator) * 1048576.0).ceil() / 1048576.0;
    let mut arrival = 0.0;
    let create_job = |_| {
        arrival += draw(1.0);
        Job { arrival, work: draw(mean_work) }
    };
    (0..JOB_COUNT).map(create_job).collect()
}

#[derive(Clone, Copy, Debug)]
struct Mode {
    warm_up: f64,
    length: Option<f64>,
    drain: bool,
}

impl Mode {
    fn get_end(self) -> f64 {
        self.length.map_or(f64::INFINITY, |length| self.warm_up + length)
    }

    /// The number and the total of the stays that count, by the Kiefer-Wolfowitz recursion.
    fn calculate_expected(self, jobs: &[Job]) -> (f64, f64) {
        let (mut free_at, mut totals) = ([0.0_f64; 2], (0.0, 0.0));
        for job in jobs {
            free_at.sort_by(f64::total_cmp);
            free_at[0] = free_at[0].max(job.arrival) + job.work;
            if (self.warm_up..self.get_end()).contains(if self.drain { &job.arrival } else { &free_at[0] }) {
                totals = (totals.0 + 1.0, totals.1 + free_at[0] - job.arrival);
            }
        }
        totals
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Arrivals {
    Source,
    /// A loop that spawns a process for each job.
    SpawnLoop,
    BackgroundSpawnLoop,
    /// A loop that submits each job itself.
    SubmitLoop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Service {
    Resource,
    /// The customer spawns a child that is served and records.
    ChildProcess,
    Store,
    BoundedStore,
    TwoStoresInSeries,
    StoreAndToolPool,
    Mailbox,
    QueueAndPassivate,
}

#[derive(Clone, Copy)]
struct Statistics {
    stay: Tally,
    stay_since: Tally,
    done: Counter,
}

impl Statistics {
    fn record(self, p: &Process, job: Job) {
        self.stay.record(p, p.now() - job.arrival);
        self.stay_since.record_since(p, job.arrival);
        self.done.increment(p);
    }
}

type Submit = Rc<dyn Fn(&mut Process, Job)>;

fn build_service(sim: &Simulation, service: Service, in_background: bool) -> Submit {
    let statistics =
        Statistics { stay: sim.tally("stay"), stay_since: sim.tally("since"), done: sim.counter("done") };
    let spawn_workers = |count: usize, work: Rc<dyn Fn(&mut Process)>| {
        for work in std::iter::repeat_n(work, count) {
            let body = move |p: &mut Process| loop {
                work(p);
            };
            if in_background {
                sim.spawn_background("worker", body)
            } else {
                sim.spawn("worker", body)
            };
        }
    };
    let finish = move |p: &mut Process, job: Job| {
        p.hold(job.work);
        statistics.record(p, job);
    };
    let servers = sim.resource("servers", 2);
    let serve = move |p: &mut Process, job: Job| {
        servers.serve(p, job.work);
        statistics.record(p, job);
    };
    let capacity = if service == Service::BoundedStore { 2 } else { JOB_COUNT };
    let orders = Store::builder("orders").capacity(capacity).build(sim);
    match service {
        Service::Resource => return Rc::new(serve),
        Service::ChildProcess => return Rc::new(move |p, job| _ = p.spawn("child", move |p| serve(p, job))),
        Service::Store | Service::BoundedStore => spawn_workers(
            2,
            Rc::new(move |p| {
                let job = orders.get(p);
                finish(p, job);
            }),
        ),
        Service::TwoStoresInSeries => {
            let finished = sim.store("finished");
            spawn_workers(
                2,
                Rc::new(move |p| {
                    let job: Job = orders.get(p);
                    p.hold(job.work);
                    finished.put(p, job);
                }),
            );
            spawn_workers(
                1,
                Rc::new(move |p| {
                    let job = finished.get(p);
                    statistics.record(p, job);
                }),
            );
        }
        Service::StoreAndToolPool => {
            let tools = Store::builder("tools").items([(); 3]).build(sim);
            spawn_workers(
                2,
                Rc::new(move |p| {
                    let job = orders.get(p);
                    tools.get(p);
                    finish(p, job);
                    tools.put(p, ());
                }),
            );
        }
        Service::Mailbox => {
            let inbox = sim.mailbox::<Job>("inbox");
            spawn_workers(
                2,
                Rc::new(move |p| {
                    let job = inbox.receive(p);
                    finish(p, job);
                }),
            );
            return Rc::new(move |p, job| inbox.send(p, job));
        }
        Service::QueueAndPassivate => {
            let (jobs, idle) = (sim.queue::<Job>("jobs"), sim.queue::<ProcessId>("idle"));
            spawn_workers(
                2,
                Rc::new(move |p| match jobs.pop_front(p) {
                    Some(job) => finish(p, job),
                    None => p.wait(idle),
                }),
            );
            return Rc::new(move |p, job| {
                jobs.push_back(p, job);
                idle.pop_front(p).into_iter().for_each(|worker| p.activate_now(worker).unwrap());
            });
        }
    }
    Rc::new(move |p, job| orders.put(p, job))
}

fn start_arrivals(sim: &Simulation, arrivals: Arrivals, jobs: Vec<Job>, submit: Submit) {
    if arrivals == Arrivals::Source {
        let mut times = jobs.clone().into_iter().map(|job| job.arrival);
        let jobs = Rc::new(jobs);
        Source::gaps_from("customer", move |world| times.next().unwrap_or(f64::INFINITY) - world.now())
            .start(sim, move |p| submit(p, jobs[p.ordinal().unwrap() as usize]));
        return;
    }
    let door = move |p: &mut Process| {
        for job in jobs {
            p.hold_until(job.arrival);
            let submit = submit.clone();
            match arrivals {
                Arrivals::SubmitLoop => submit(p, job),
                _ => _ = p.spawn("customer", move |p| submit(p, job)),
            }
        }
    };
    if arrivals == Arrivals::BackgroundSpawnLoop {
        sim.spawn_background("door", door)
    } else {
        sim.spawn("door", door)
    };
}

#[test]
fn all_styles_agree_with_a_direct_calculation_in_every_window_mode() {
    use Service::*;
    let services = [
        Resource,
        ChildProcess,
        Store,
        BoundedStore,
        TwoStoresInSeries,
        StoreAndToolPool,
        Mailbox,
        QueueAndPassivate,
    ];
    let modes = [0.0, 60.0].into_iter().flat_map(|warm_up| {
        [None, Some(100.0)]
            .into_iter()
            .flat_map(move |length| [false, true].map(|drain| Mode { warm_up, length, drain }))
    });
    for (mode, mean_work) in modes.flat_map(|mode| [(mode, 1.6), (mode, 2.4)]) {
        let (count, total) = mode.calculate_expected(&generate_jobs(mean_work));
        for (service, in_background) in
            services.into_iter().flat_map(|service| [(service, false), (service, true)])
        {
            let submitting_blocks = matches!(service, Resource | BoundedStore);
            for arrivals in [Arrivals::Source, Arrivals::SpawnLoop, Arrivals::SubmitLoop] {
                if arrivals == Arrivals::SubmitLoop && submitting_blocks {
                    continue;
                }
                let mut experiment = create_experiment(move |sim| {
                    start_arrivals(
                        sim,
                        arrivals,
                        generate_jobs(mean_work),
                        build_service(sim, service, in_background),
                    );
                })
                .warm_up(mode.warm_up);
                if let Some(length) = mode.length {
                    experiment = experiment.length(length);
                }
                let results = run_complete(if mode.drain { experiment.drain() } else { experiment });
                let actual = ["done", "stay.count", "stay.sum", "since.count", "since.sum"]
                    .map(|name| get_value(&results, name));
                let expected = [count, count, total, count, total];
                assert!(
                    actual
                        .iter()
                        .zip(expected)
                        .all(|(actual, expected)| (actual - expected).abs() <= 1e-9 * expected),
                    "{mode:?}, work {mean_work}, {arrivals:?}, {service:?}, background {in_background}: {actual:?}, expected {expected:?}"
                );
            }
        }
    }
}

#[test]
fn a_background_spawn_loop_agrees_under_drain() {
    let mode = Mode { warm_up: 60.0, length: Some(100.0), drain: true };
    let results = run_complete(
        create_experiment(|sim| {
            let submit = build_service(sim, Service::Resource, false);
            start_arrivals(sim, Arrivals::BackgroundSpawnLoop, generate_jobs(2.4), submit);
        })
        .warm_up(60.0)
        .length(100.0)
        .drain(),
    );
    assert_eq!(get_value(&results, "done"), mode.calculate_expected(&generate_jobs(2.4)).0);
}

#[test]
fn throughput_is_the_completions_inside_the_window_in_every_style() {
    let completions =
        Mode { warm_up: 0.0, length: Some(100.0), drain: false }.calculate_expected(&generate_jobs(2.4)).0;
    for (service, measure) in
        [(Service::Resource, "servers.throughput"), (Service::TwoStoresInSeries, "finished.throughput")]
    {
        let model = move |sim: &mut Simulation| {
            start_arrivals(sim, Arrivals::Source, generate_jobs(2.4), build_service(sim, service, false));
        };
        let results = run_complete(create_experiment(model).length(100.0).drain());
        assert_eq!(get_value(&results, measure), completions / 100.0, "{measure}");
    }
}

/// Workers that take jobs from shared state, which carries no arrival time.
fn build_shared_list(sim: &mut Simulation, in_background: bool, sets_arrival_time: bool) {
    let (jobs, done) = (sim.shared("jobs", std::collections::VecDeque::<Job>::new()), sim.counter("done"));
    for _ in 0..2 {
        let body = move |p: &mut Process| loop {
            jobs.wait_until(p, |jobs| !jobs.is_empty());
            let job = jobs.with(p, |jobs| jobs.pop_front()).unwrap();
            if sets_arrival_time {
                p.set_arrival_time(job.arrival);
            }
            p.hold(job.work);
            done.increment(p);
        };
        if in_background {
            sim.spawn_background("worker", body)
        } else {
            sim.spawn("worker", body)
        };
    }
    start_arrivals(
        sim,
        Arrivals::Source,
        generate_jobs(2.4),
        Rc::new(move |p, job| jobs.with(p, |jobs| jobs.push_back(job))),
    );
}

#[test]
fn workers_on_shared_state_are_refused_until_they_set_the_arrival_time() {
    let expected =
        Mode { warm_up: 60.0, length: Some(100.0), drain: true }.calculate_expected(&generate_jobs(2.4)).0;
    for in_background in [false, true] {
        let create = |sets_arrival_time| {
            create_experiment(move |sim| build_shared_list(sim, in_background, sets_arrival_time))
                .warm_up(60.0)
                .length(100.0)
                .drain()
        };
        assert_refused(create(false), &["process worker", "\"done\"", "set_arrival_time"]);
        assert_eq!(get_value(&run_complete(create(true)), "done"), expected);
    }
}
