//! The ways to run a model: step by step, or cut into any run calls.

use std::rc::Rc;

use jsim::{EntryKind, Error, prelude::*};

use super::{Model, calls::PLANNED, number, whole};
use crate::{
    history::{History, View},
    program::{Program, Time},
};

pub struct Run {
    pub sim: Simulation,
    pub model: Rc<Model>,
}

/// One run call. Times count from the present.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    Step,
    Steps(u64),
    /// In half units, so that the clock also stops between events.
    Until(Time),
    Through(Time),
    /// Reading the state between calls changes nothing.
    Inspect,
}

impl Run {
    pub fn new(program: &Program, shuffle: Option<u64>) -> Self {
        let mut sim = Simulation::new(1);
        shuffle.into_iter().for_each(|seed| sim.shuffle_ties(seed));
        let model = Model::new(&sim, program);
        Self { sim, model }
    }

    /// Runs the program one step at a time, and shows `watch` the state after each.
    pub fn stepped(&mut self, mut watch: impl FnMut(&Self, &View)) -> History {
        self.drive(|run, end| {
            let mut steps = run.sim.steps();
            // With no step to run, this unwinds what the call before it has killed.
            run.flush();
            while !run.model.quit.get() && run.sim.now() < end {
                let result = run.sim.run_steps_until(1, end);
                run.note(result);
                run.flush();
                if std::mem::replace(&mut steps, run.sim.steps()) != steps {
                    let view = run.model.view(&run.sim);
                    watch(run, &view);
                    run.model.history.borrow_mut().views.push(view);
                }
            }
        })
    }

    /// Runs the program by these calls, and then by as few as can be.
    pub fn cut(&mut self, cuts: &[Cut]) -> History {
        self.drive(|run, end| {
            for &cut in cuts {
                if !run.model.quit.get() {
                    run.make_call(cut, end);
                }
            }
            while !run.model.quit.get() && run.sim.now() < end {
                let result = run.sim.run_until(end);
                run.note(result);
            }
            run.flush();
        })
    }

    fn make_call(&mut self, cut: Cut, end: f64) {
        let sim = &mut self.sim;
        let after = |halves: Time| sim.now() + f64::from(halves) / 2.0;
        let result = match cut {
            Cut::Steps(count) => sim.run_steps_until(count, end),
            Cut::Until(halves) => sim.run_until(after(halves).min(end)),
            Cut::Through(halves) if after(halves) < end => sim.run_through(after(halves)),
            // A step must neither pass the end nor find the calendar exhausted.
            Cut::Step => {
                self.flush();
                let first = self.sim.calendar(1).pop();
                if first.is_none_or(|entry| {
                    entry.time >= end || entry.background || entry.kind == EntryKind::WakeUp
                }) {
                    return;
                }
                self.sim.step().map(|_| Halt::Reached)
            }
            Cut::Through(_) | Cut::Inspect => {
                drop((sim.report(), sim.waiting(), sim.deadlock(), sim.calendar(usize::MAX)));
                return;
            }
        };
        self.note(result);
    }

    fn drive(&mut self, mut advance: impl FnMut(&mut Self, f64)) -> History {
        let model = self.model.clone();
        for (time, call) in &model.program.outside {
            advance(self, f64::from(*time));
            if !model.quit.get() {
                model.perform(&self.sim, call);
            }
        }
        advance(self, model.program.horizon.into());
        self.history()
    }

    /// All that has happened, and the state now.
    pub fn history(&self) -> History {
        let mut history = self.model.history.take();
        history.views.push(self.model.view(&self.sim));
        history
    }

    /// Collects the failures that no call has returned yet.
    pub fn flush(&mut self) {
        loop {
            let result = self.sim.run_steps(0);
            if !self.note(result) {
                break;
            }
        }
    }

    /// Notes a failure, and says whether there was one. A deadlock does not keep a run from going on.
    pub fn note(&self, result: jsim::Result<Halt>) -> bool {
        match result {
            Ok(_) | Err(Error::Deadlock(_)) => false,
            Err(Error::Failed(failure)) => {
                let is_foreseen = match &failure.error {
                    Error::Panic(text) => text == PLANNED,
                    Error::Misuse(text, _) => text.contains("does not hold"),
                    error => {
                        matches!(error, Error::PlainCallMissed { .. } | Error::Missed(..) | Error::Removed(_))
                    }
                };
                assert!(is_foreseen, "{failure}");
                let culprit = failure.process.map(|process| number(process.id));
                self.model.history.borrow_mut().failures.push((whole(failure.time), culprit));
                true
            }
            Err(error) => panic!("{error}"),
        }
    }

    /// Shuts the simulation down, and gives what happened meanwhile.
    pub fn shut_down(&mut self) -> History {
        self.sim.shutdown().expect("no destructor fails");
        self.model.history.take()
    }
}
