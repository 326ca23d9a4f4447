//! Event loops with no processes: what the calendar and the variates alone cost.

use std::collections::VecDeque;

use super::{Models, Trial, calendar::Calendar, line::Line};
use crate::workload::{CUSTOMER_RATE, CUSTOMERS, HOLDS, Outcome, QUEUE_RATE, QUEUE_SERVED, RENEGING_RATE};

pub struct BareLoop;

enum Event {
    Arrival { number: u64 },
    Departure,
    OutOfPatience { ticket: usize },
    End,
}

/// A calendar that holds the first of a Poisson stream of arrivals, and a function to schedule the rest.
fn arrivals(trial: &Trial, rate: f64, count: u64) -> (Calendar<Event>, impl Fn(&mut Calendar<Event>, u64)) {
    let follow = move |calendar: &mut Calendar<Event>, number| {
        if number < count {
            calendar.after(trial.exp(rate), Event::Arrival { number: number + 1 });
        }
    };
    let mut calendar = Calendar::new();
    follow(&mut calendar, 0);
    (calendar, follow)
}

impl Models for BareLoop {
    fn queue() -> Outcome {
        let trial = Trial::new();
        let (mut calendar, follow) = arrivals(&trial, QUEUE_RATE, QUEUE_SERVED);
        let mut present = VecDeque::new();
        while let Some(event) = calendar.advance() {
            let service_starts = if let Event::Arrival { number } = event {
                follow(&mut calendar, number);
                present.push_back(calendar.now());
                present.len() == 1
            } else {
                trial.observe(calendar.now() - present.pop_front().expect("someone is in service"));
                !present.is_empty()
            };
            if service_starts {
                calendar.after(trial.exp(1.0), Event::Departure);
            }
        }
        trial.outcome()
    }

    fn customers(trial: Trial, count: u64, end: Option<f64>) -> Trial {
        let (mut calendar, follow) = arrivals(&trial, CUSTOMER_RATE, count);
        if let Some(end) = end {
            calendar.after(end, Event::End);
        }
        let mut line = Line::new();
        loop {
            let served = match calendar.advance() {
                Some(Event::Arrival { number }) => {
                    follow(&mut calendar, number);
                    if !line.try_acquire() {
                        line.join(calendar.now());
                        continue;
                    }
                    Some(calendar.now())
                }
                Some(Event::Departure) => line.release(),
                _ => return trial.clone(),
            };
            if let Some(arrived) = served {
                trial.observe(calendar.now() - arrived);
                calendar.after(trial.exp(1.0), Event::Departure);
            }
        }
    }

    fn reneging() -> Outcome {
        let trial = Trial::new();
        let (mut calendar, follow) = arrivals(&trial, RENEGING_RATE, CUSTOMERS);
        let mut line = Line::new();
        loop {
            match calendar.advance() {
                Some(Event::Arrival { number }) => {
                    follow(&mut calendar, number);
                    if !line.try_acquire() {
                        calendar.after(trial.exp(1.0), Event::OutOfPatience { ticket: line.join(()) });
                        continue;
                    }
                }
                Some(Event::Departure) => {
                    if line.release().is_none() {
                        continue;
                    }
                }
                Some(Event::OutOfPatience { ticket }) => {
                    if line.give_up(ticket).is_some() {
                        trial.observe(1.0);
                    }
                    continue;
                }
                Some(Event::End) | None => return trial.outcome(),
            }
            trial.observe(0.0);
            calendar.after(trial.exp(1.0), Event::Departure);
        }
    }

    fn hold(processes: u64) -> Outcome {
        let trial = Trial::new();
        let mut calendar = Calendar::new();
        for _ in 0..processes {
            calendar.after(trial.exp(1.0), (0.0, HOLDS / processes));
        }
        while let Some((began, left)) = calendar.advance() {
            trial.observe(calendar.now() - began);
            if left > 1 {
                calendar.after(trial.exp(1.0), (calendar.now(), left - 1));
            }
        }
        trial.outcome()
    }
}
