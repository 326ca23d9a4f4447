//! The baseline for `actions`: a `BinaryHeap` of boxed closures.

use super::{Trial, calendar::Calendar};
use crate::workload::{ACTION_CHAINS, ACTIONS, Outcome};

struct Scheduler {
    calendar: Calendar<Action>,
    trial: Trial,
}

type Action = Box<dyn FnOnce(&mut Scheduler)>;

pub fn actions() -> Outcome {
    let mut scheduler = Scheduler { calendar: Calendar::new(), trial: Trial::new() };
    for _ in 0..ACTION_CHAINS {
        schedule(&mut scheduler);
    }
    while let Some(action) = scheduler.calendar.advance() {
        action(&mut scheduler);
    }
    scheduler.trial.outcome()
}

fn schedule(scheduler: &mut Scheduler) {
    let scheduled_at = scheduler.calendar.now();
    let action = move |scheduler: &mut Scheduler| {
        scheduler.trial.observe(scheduler.calendar.now() - scheduled_at);
        if scheduler.calendar.scheduled() < ACTIONS {
            schedule(scheduler);
        }
    };
    scheduler.calendar.after(scheduler.trial.exp(1.0), Box::new(action));
}
