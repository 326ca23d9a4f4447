//! Running a simulation as the page commands, in slices short enough to keep answering.

use std::{
    cell::{Cell, RefCell},
    io::{self, Write},
    rc::Rc,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{
    breakpoints::Breakpoints,
    history::{Fingerprints, History},
    http::HttpError,
    panels,
    protocol::{Command, Message, Pace},
    server::{Call, Server},
};
use crate::{
    Channel, Error, Event, Halt, Observer, ObserverId, Result, Simulation, World, trace::EventStream,
};

/// How long the model runs before the page is heard again.
const SLICE: Duration = Duration::from_millis(10);
/// The most steps between two looks at the wall clock.
const MAX_BATCH: u64 = 1024;

/// Makes a simulation, calls its argument with it, and then builds the model in it.
pub(crate) type Model<'a> = dyn FnMut(&mut dyn FnMut(&mut Simulation)) -> Result<Simulation> + 'a;

#[derive(Debug, Default)]
pub(super) struct Settings {
    pub title: String,
    pub end: Option<f64>,
}

#[derive(Clone, Copy)]
enum Activity {
    Paused,
    Running {
        last_step: u64,
        until: Option<f64>,
    },
    /// `origin` is the step or the time at `since`.
    Playing {
        pace: Pace,
        since: Instant,
        origin: f64,
    },
    /// On the way to a step, past breakpoints and failures.
    Jumping {
        last_step: u64,
    },
}

/// The observer's side of a session.
#[derive(Clone, Default)]
struct Tap {
    stream: Rc<RefCell<EventStream>>,
    history: Rc<RefCell<History>>,
    breakpoints: Rc<RefCell<Breakpoints>>,
}

impl Observer for Tap {
    fn event(&mut self, world: &World, event: &Event) {
        if let Some(event) = self.stream.borrow_mut().translate(world, event) {
            self.breakpoints.borrow_mut().watch(world, &event);
            self.history.borrow_mut().record(world, &event);
        }
    }
}

pub(super) struct Session<'a, 'm> {
    sim: &'a mut Simulation,
    model: Option<&'a mut Model<'m>>,
    settings: Settings,
    tap: Tap,
    observer: Option<ObserverId<Tap>>,
    activity: Activity,
    /// Why the run paused: a kind, for the page to colour, and a sentence.
    notice: Option<(&'static str, String)>,
    /// What the program's own run call would have returned.
    failure: Option<Error>,
    /// The last step that any build of the model has run.
    furthest: u64,
    earlier_runs: Fingerprints,
    /// Keeps what a replay prints off the console, which has it already.
    muted: Rc<Cell<bool>>,
    /// Grows with every change, so that the page knows when to draw.
    revision: u64,
}

impl<'a, 'm> Session<'a, 'm> {
    pub(super) fn of(sim: &'a mut Simulation, settings: Settings) -> Self {
        let tap = Tap::default();
        let observer = Some(sim.observe(tap.clone()));
        tap.history.borrow_mut().take_stock(sim);
        Self {
            furthest: sim.steps(),
            sim,
            model: None,
            settings,
            tap,
            observer,
            activity: Activity::Paused,
            notice: None,
            failure: None,
            earlier_runs: Fingerprints::default(),
            muted: Rc::default(),
            revision: 0,
        }
    }

    /// Builds the model in place of `sim`.
    pub(super) fn of_model(
        sim: &'a mut Simulation,
        model: &'a mut Model<'m>,
        settings: Settings,
    ) -> Result<Self> {
        let mut session = Self { model: Some(model), ..Self::of(sim, settings) };
        session.rebuild()?;
        Ok(session)
    }

    /// Answers the page until it quits, and returns the first failure of the run.
    pub(super) fn serve(mut self, server: &Server) -> Result<()> {
        eprintln!("Inspector: {}", server.url());
        loop {
            let call = match self.run_slice() {
                Some(rest) => server.calls.recv_timeout(rest).ok(),
                None => {
                    Some(server.calls.recv().map_err(|_| Error::model("the inspector's server has ended"))?)
                }
            };
            let Some(Call { message, reply }) = call else { continue };
            let quits = matches!(message.command, Some(Command::Quit));
            // The page may have been closed.
            let _ = reply.send(self.answer(message));
            if quits {
                break;
            }
        }
        self.muted.set(false);
        self.observer.map(|observer| self.sim.unobserve(observer));
        self.failure.map_or(Ok(()), Err)
    }

    fn answer(&mut self, Message { command, panels }: Message) -> Result<Value, HttpError> {
        if let Some(command) = command {
            self.obey(command)?;
            self.revision += 1;
            // A short run is over by the time of its answer.
            self.run_slice();
        }
        if !panels.is_empty() {
            self.tap.stream.borrow_mut().names.scan_objects(self.sim);
        }
        let (history, stream) = (self.tap.history.borrow(), self.tap.stream.borrow());
        let panels: Vec<_> =
            panels.iter().map(|panel| panels::draw(self.sim, &history, &stream.names, panel)).collect();
        Ok(json!({ "status": self.status(), "panels": panels }))
    }

    fn obey(&mut self, command: Command) -> Result<(), HttpError> {
        let (steps, now) = (self.sim.steps(), self.sim.now());
        let refuse = |why| Err(HttpError::Impossible(why));
        self.activity = match command {
            Command::Steps(count) => {
                Activity::Running { last_step: steps.saturating_add(count), until: None }
            }
            Command::Until(time) if time < now => {
                return refuse(format!("Time {time} has passed: it is {now}."));
            }
            // The kernel orders times by their bits, which -0 would upset.
            Command::Until(time) => Activity::Running { last_step: u64::MAX, until: Some(time.abs()) },
            Command::Run => Activity::Running { last_step: u64::MAX, until: None },
            Command::Play(Pace::Steps(rate) | Pace::Time(rate)) if rate <= 0.0 => {
                return refuse(format!("The pace must be above 0, but is {rate}."));
            }
            Command::Play(pace) => {
                let origin = if let Pace::Steps(_) = pace { steps as f64 } else { now };
                Activity::Playing { pace, since: Instant::now(), origin }
            }
            Command::Pause | Command::Quit => Activity::Paused,
            Command::Back => {
                let from =
                    if let Activity::Jumping { last_step } = self.activity { last_step } else { steps };
                self.jump(from.saturating_sub(1))?
            }
            Command::Jump(step) => self.jump(step)?,
            Command::Break(condition) => {
                let names = &mut self.tap.stream.borrow_mut().names;
                names.scan_objects(self.sim);
                return self.tap.breakpoints.borrow_mut().add(self.sim, names, condition);
            }
            Command::Unbreak(id) => {
                self.tap.breakpoints.borrow_mut().remove(id);
                return Ok(());
            }
        };
        self.notice = None;
        self.tap.breakpoints.borrow_mut().ignore_hit();
        Ok(())
    }

    fn jump(&mut self, step: u64) -> Result<Activity, HttpError> {
        if step < self.sim.steps() {
            self.muted.set(true);
            self.rebuild().map_err(|cause| HttpError::Impossible(format!("Cannot go back: {cause}.")))?;
        }
        Ok(Activity::Jumping { last_step: step })
    }

    /// Replaces the simulation by a new one at step 0. If that cannot be built, the old one stays.
    fn rebuild(&mut self) -> Result<()> {
        let model = self.model.as_mut().ok_or_else(|| {
            Error::model(
                "the model must be given as a function, to Simulation::inspect_model or an Experiment",
            )
        })?;
        let tap = Tap { breakpoints: self.tap.breakpoints.clone(), ..Tap::default() };
        let mut observer = None;
        let sim = model(&mut |sim| {
            let muted = self.muted.clone();
            sim.set_output(move |channel, text| match channel {
                _ if muted.get() => {}
                Channel::Message => drop(io::stdout().write_all(text.as_bytes())),
                Channel::Error => drop(io::stderr().write_all(text.as_bytes())),
            });
            observer = Some(sim.observe(tap.clone()));
        })?;
        self.observer.take().map(|old| self.sim.unobserve(old));
        *self.sim = sim;
        self.earlier_runs.absorb(&self.tap.history.borrow().fingerprints);
        tap.breakpoints.borrow_mut().rewind();
        // Taking an observer off hands it what happened while the model was built.
        observer.map(|observer| self.sim.unobserve(observer));
        self.observer = Some(self.sim.observe(tap.clone()));
        tap.history.borrow_mut().take_stock(self.sim);
        (self.tap, self.failure) = (tap, None);
        Ok(())
    }

    /// Goes on with the activity for a moment. Says how long there is nothing to do, unless that is for good.
    fn run_slice(&mut self) -> Option<Duration> {
        let (start, mut batch) = (Instant::now(), 1);
        for round in 0u64.. {
            let (last_step, until) = match self.activity {
                Activity::Paused => return None,
                Activity::Running { last_step, until } => (last_step, until),
                Activity::Jumping { last_step } => (last_step, None),
                Activity::Playing { pace, since, origin } => match self.steps_due(pace, since, origin) {
                    0 => return Some(SLICE),
                    count => (self.sim.steps().saturating_add(count), None),
                },
            };
            self.revision += 1;
            let is_jump = matches!(self.activity, Activity::Jumping { .. });
            let one_by_one = !is_jump && !self.tap.breakpoints.borrow().is_empty();
            let steps = self.sim.steps();
            let count = last_step.saturating_sub(steps).min(if one_by_one { 1 } else { batch });
            self.run_batch(count, until);
            if self.sim.steps() >= last_step && !matches!(self.activity, Activity::Playing { .. }) {
                self.activity = Activity::Paused;
            }
            if count > 1 || round < 16 || round % 16 == 0 {
                let spent = start.elapsed();
                if spent >= SLICE {
                    break;
                }
                if spent < SLICE / 8 {
                    batch = (2 * batch).min(MAX_BATCH);
                }
            }
        }
        Some(Duration::ZERO)
    }

    fn steps_due(&self, pace: Pace, since: Instant, origin: f64) -> u64 {
        let seconds = since.elapsed().as_secs_f64();
        match pace {
            Pace::Steps(rate) => ((origin + 1.0 + rate * seconds) as u64).saturating_sub(self.sim.steps()),
            Pace::Time(rate) => {
                let next = self.sim.calendar(1).pop().map_or(0.0, |entry| entry.time);
                u64::from(next.min(self.settings.end.unwrap_or(next)) <= origin + rate * seconds)
            }
        }
    }

    /// Runs at most `count` steps, and pauses if there is a reason to.
    fn run_batch(&mut self, mut count: u64, until: Option<f64>) {
        let (steps, end) = (self.sim.steps(), self.settings.end);
        let is_jump = matches!(self.activity, Activity::Jumping { .. });
        self.muted.set(steps < self.furthest);
        if self.muted.get() {
            count = count.min(self.furthest - steps);
        }
        let limit = until.into_iter().chain(end).reduce(f64::min);
        // Background entries run only under a limit, and a replay must reach those that have run.
        let halt = self.sim.run_part(count, limit.or(self.muted.get().then_some(f64::MAX)));
        self.furthest = self.furthest.max(self.sim.steps());
        if is_jump {
            self.tap.breakpoints.borrow_mut().ignore_hit();
        }
        let hit = self.tap.breakpoints.borrow_mut().take_hit();
        let ended =
            |why: &str| Some(("end", format!("{why} Quit hands the simulation back to the program.")));
        let is_short = self.sim.steps() - steps < count;
        let is_dry = self.sim.calendar_len() == 0;
        self.notice = match (halt, hit, limit) {
            (Err(error), ..) => {
                let text = error.to_string();
                // A spin is not kept, since the next run call meets it again.
                if matches!(error, Error::Failed(_)) {
                    let output = &mut self.tap.history.borrow_mut().output;
                    output.write(self.sim, None, Channel::Error, &format!("{text}\n"));
                    self.failure.get_or_insert(error);
                    if is_jump {
                        return;
                    }
                }
                Some(("error", text))
            }
            (_, Some(why), _) => Some(("breakpoint", format!("Breakpoint: {why}."))),
            (Ok(Halt::Stopped), ..) => ended("The model has stopped the run."),
            (Ok(Halt::Reached), ..) if !is_short => return,
            (Ok(Halt::Reached), _, Some(limit)) if end.is_some() || !is_dry => {
                // Nothing is due, so this only moves the clock. A deadlock shows in the status.
                let _ = self.sim.run_until(limit.max(self.sim.now()));
                if end == Some(limit) { ended("The run has reached its end.") } else { None }
            }
            _ if is_dry => ended("Nothing is left to run."),
            _ => ended("Only background entries are left, which Until can run."),
        };
        self.activity = Activity::Paused;
    }

    fn status(&self) -> Value {
        let (activity, goal) = match self.activity {
            Activity::Paused => ("paused", None),
            Activity::Running { .. } => ("running", None),
            Activity::Playing { .. } => ("playing", None),
            Activity::Jumping { last_step } => ("replaying", Some(last_step)),
        };
        let deadlock = matches!(self.activity, Activity::Paused).then(|| self.sim.deadlock()).flatten();
        let difference = self.earlier_runs.first_difference(&self.tap.history.borrow().fingerprints);
        let difference = difference.map(|step| {
            format!("By step {step} the replay differs from the first run: the model depends on more than its seed.")
        });
        let errors = deadlock.map(|deadlock| deadlock.to_string()).into_iter().chain(difference);
        let notices = errors.map(|text| ("error", text)).chain(self.notice.clone());
        json!({
            "title": self.settings.title,
            "seed": self.sim.seed().to_string(),
            "replication": self.sim.replication_number().to_string(),
            "time": self.sim.now(),
            "end": self.settings.end,
            "step": self.sim.steps(),
            "furthest": self.furthest,
            "activity": activity,
            "goal": goal,
            "can_go_back": self.model.is_some(),
            "processes": self.sim.process_count(),
            "entries": self.sim.calendar_len(),
            "notices": notices.map(|(kind, text)| json!({ "kind": kind, "text": panels::clip(&text) })).collect::<Value>(),
            "breakpoints": self.tap.breakpoints.borrow().to_json(),
            "revision": self.revision,
        })
    }
}
