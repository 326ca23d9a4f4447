//! The models on odem-rs, as pooled jobs: its lightest kind of process.
//!
//! Its `Facility` has one server, so a line of wakers stands in for the resource.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::pin;
use std::task::Waker;

use odem_rs::prelude::{Job, Pool, Sim, Simulator, sleep, waker};

use super::{Models, Trial, line::Line};
use crate::workload::{CUSTOMER_RATE, CUSTOMERS, HOLDS, Outcome, QUEUE_RATE, QUEUE_SERVED, RENEGING_RATE};

pub struct Odem;

type Servers = RefCell<Line<Waker>>;

/// A run ends with its main process, which waits this long to let all the others finish.
const AFTER_ALL: f64 = f64::MAX;

fn simulate(main: impl AsyncFnOnce(&Sim)) {
    Simulator::new(()).run(main).expect("the main process is always scheduled");
}

/// Starts a job for each of a Poisson stream of arrivals, until the time `end`.
async fn arrivals<F: Future>(
    sim: &Sim,
    servers: &Servers,
    gap: impl Fn() -> f64,
    count: u64,
    end: f64,
    customer: impl Fn() -> F,
) {
    let pool = pin!(Pool::dynamic());
    for _ in 0..count {
        let next = sim.now() + gap();
        if next > end {
            break;
        }
        sim.advance_to(next).await;
        pool.activate(sim, Job::new(customer()));
    }
    sim.advance_to(end).await;
    // odem-rs aborts if a waker outlives its job.
    servers.replace(Line::new());
}

fn release(servers: &Servers) {
    if let Some(next) = servers.borrow_mut().release() {
        next.wake();
    }
}

impl Models for Odem {
    fn queue() -> Outcome {
        let trial = Trial::new();
        let waiting = RefCell::new(VecDeque::new());
        let idle_server = Cell::new(None::<Waker>);
        simulate(async |sim| {
            let server = pin!(Job::new(async {
                loop {
                    let next: Option<f64> = waiting.borrow_mut().pop_front();
                    if let Some(arrived) = next {
                        sim.advance(trial.exp(1.0)).await;
                        trial.observe(sim.now() - arrived);
                    } else {
                        idle_server.set(Some(waker().await));
                        sleep().await;
                    }
                }
            }));
            sim.activate(server);
            for _ in 0..QUEUE_SERVED {
                sim.advance(trial.exp(QUEUE_RATE)).await;
                waiting.borrow_mut().push_back(sim.now());
                if let Some(server) = idle_server.take() {
                    server.wake();
                }
            }
            sim.advance_to(AFTER_ALL).await;
            // odem-rs aborts if a waker outlives its job.
            idle_server.take();
        });
        trial.outcome()
    }

    fn customers(trial: Trial, count: u64, end: Option<f64>) -> Trial {
        simulate(async |sim| {
            let servers = Servers::new(Line::new());
            let customer = || async {
                let arrived = sim.now();
                if !servers.borrow_mut().try_acquire() {
                    let me = waker().await;
                    servers.borrow_mut().join(me);
                    sleep().await;
                }
                trial.observe(sim.now() - arrived);
                sim.advance(trial.exp(1.0)).await;
                release(&servers);
            };
            let end = end.unwrap_or(AFTER_ALL);
            arrivals(sim, &servers, || trial.exp(CUSTOMER_RATE), count, end, customer).await;
        });
        trial
    }

    fn reneging() -> Outcome {
        let trial = Trial::new();
        simulate(async |sim| {
            let servers = Servers::new(Line::new());
            let customer = || async {
                if !servers.borrow_mut().try_acquire() {
                    let me = waker().await;
                    let ticket = servers.borrow_mut().join(me);
                    // A wake cannot cut a hold short, so the timer is a job, which dropping cancels.
                    // That is one job fewer than `fork(..).or(..)` makes.
                    let gave_up = Cell::new(false);
                    let timer = pin!(Job::new(async {
                        sim.advance(trial.exp(1.0)).await;
                        if let Some(customer) = servers.borrow_mut().give_up(ticket) {
                            gave_up.set(true);
                            customer.wake();
                        }
                    }));
                    sim.activate(timer);
                    sleep().await;
                    if gave_up.get() {
                        return trial.observe(1.0);
                    }
                }
                trial.observe(0.0);
                sim.advance(trial.exp(1.0)).await;
                release(&servers);
            };
            arrivals(sim, &servers, || trial.exp(RENEGING_RATE), CUSTOMERS, AFTER_ALL, customer).await;
        });
        trial.outcome()
    }

    fn hold(processes: u64) -> Outcome {
        let trial = Trial::new();
        simulate(async |sim| {
            let pool = pin!(Pool::with_capacity(processes as usize));
            for _ in 0..processes {
                let holder = async {
                    for _ in 0..HOLDS / processes {
                        let began = sim.now();
                        sim.advance(trial.exp(1.0)).await;
                        trial.observe(sim.now() - began);
                    }
                };
                pool.activate(sim, Job::new(holder));
            }
            sim.advance_to(AFTER_ALL).await;
        });
        trial.outcome()
    }
}
