//! The models on simu-des. It has no store, so a deque and a waker stand in for one.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::{Poll, Waker};

use futures_lite::future::or;
use simu::{EnvHandle, Resource, SimEnv, SplitMix64};

use super::{Models, Trial};
use crate::workload::{
    CUSTOMER_RATE, CUSTOMERS, HOLDS, Outcome, QUEUE_RATE, QUEUE_SERVED, RENEGING_RATE, SERVERS,
};

pub struct SimuDes;

/// All that a process needs, behind one reference count.
struct World<S> {
    env: EnvHandle,
    trial: Trial,
    shared: S,
}

#[derive(Default)]
struct Store {
    waiting: RefCell<VecDeque<f64>>,
    idle_server: Cell<Option<Waker>>,
}

fn simulate<S, F>(trial: Trial, shared: S, end: Option<f64>, main: impl FnOnce(Rc<World<S>>) -> F) -> Trial
where
    F: Future<Output = ()> + 'static,
{
    // The environment's own generator goes unused; this is the cheapest one to set up.
    let mut env = SimEnv::with_source(SplitMix64::new(0));
    let world = Rc::new(World { env: env.handle(), trial, shared });
    env.spawn(main(Rc::clone(&world)));
    match end {
        Some(end) => env.run_until(end),
        None => env.run(),
    }
    world.trial.clone()
}

/// Runs a process for each of a Poisson stream of arrivals.
fn visits<F: Future<Output = ()> + 'static>(
    trial: Trial,
    rate: f64,
    count: u64,
    end: Option<f64>,
    customer: impl Fn(Rc<World<Resource>>) -> F + 'static,
) -> Trial {
    simulate(trial, Resource::new(SERVERS), end, |world| async move {
        for _ in 0..count {
            world.env.timeout(world.trial.exp(rate)).await;
            world.env.spawn(customer(Rc::clone(&world)));
        }
    })
}

async fn server(world: Rc<World<Store>>) {
    let World { env, trial, shared: store } = &*world;
    loop {
        let arrived = poll_fn(|context| match store.waiting.borrow_mut().pop_front() {
            Some(arrived) => Poll::Ready(arrived),
            None => {
                store.idle_server.set(Some(context.waker().clone()));
                Poll::Pending
            }
        })
        .await;
        env.timeout(trial.exp(1.0)).await;
        trial.observe(env.now() - arrived);
    }
}

async fn customer(world: Rc<World<Resource>>) {
    let World { env, trial, shared: servers } = &*world;
    let arrived = env.now();
    let _server = servers.request().await;
    trial.observe(env.now() - arrived);
    env.timeout(trial.exp(1.0)).await;
}

async fn impatient_customer(world: Rc<World<Resource>>) {
    let World { env, trial, shared: servers } = &*world;
    // Unlike `any_of!`, this boxes nothing, and only those who have to wait set a timer.
    let patience = async {
        env.timeout(trial.exp(1.0)).await;
        None
    };
    let Some(_server) = or(async { Some(servers.request().await) }, patience).await else {
        return trial.observe(1.0);
    };
    trial.observe(0.0);
    env.timeout(trial.exp(1.0)).await;
}

async fn holder(world: Rc<World<()>>, holds: u64) {
    let World { env, trial, .. } = &*world;
    for _ in 0..holds {
        let began = env.now();
        env.timeout(trial.exp(1.0)).await;
        trial.observe(env.now() - began);
    }
}

impl Models for SimuDes {
    fn queue() -> Outcome {
        let generator = |world: Rc<World<Store>>| async move {
            let World { env, trial, shared: store } = &*world;
            env.spawn(server(Rc::clone(&world)));
            for _ in 0..QUEUE_SERVED {
                env.timeout(trial.exp(QUEUE_RATE)).await;
                store.waiting.borrow_mut().push_back(env.now());
                if let Some(server) = store.idle_server.take() {
                    server.wake();
                }
            }
        };
        simulate(Trial::new(), Store::default(), None, generator).outcome()
    }

    fn customers(trial: Trial, count: u64, end: Option<f64>) -> Trial {
        visits(trial, CUSTOMER_RATE, count, end, customer)
    }

    fn reneging() -> Outcome {
        visits(Trial::new(), RENEGING_RATE, CUSTOMERS, None, impatient_customer).outcome()
    }

    fn hold(processes: u64) -> Outcome {
        let main = |world: Rc<World<()>>| async move {
            for _ in 0..processes {
                world.env.spawn(holder(Rc::clone(&world), HOLDS / processes));
            }
        };
        simulate(Trial::new(), (), None, main).outcome()
    }
}
