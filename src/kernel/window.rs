//! The measuring window, which all statistics of a simulation obey.

use super::{Error, Name, ObjectId, Process, ProcessId, Result, World, fail};

/// The span of time, `[from, to)`, that statistics cover.
///
/// Levels integrate only inside it. Tallies count what is completed inside it or,
/// [by arrival](Self::by_arrival), what arrived inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    from: f64,
    to: f64,
    by_arrival: bool,
}

impl Default for Window {
    fn default() -> Self {
        Self::after(0.0)
    }
}

impl Window {
    /// The window `[from, to)`, counting by completion.
    ///
    /// # Panics
    /// If `from` is negative or not finite, or `to` is before it.
    #[track_caller]
    pub fn new(from: f64, to: f64) -> Self {
        let from = super::or_fail(super::non_negative("the start of a window", from));
        if to < from || to.is_nan() {
            fail(Error::invalid("the end of a window", "at or after its start", to));
        }
        Self { from, to, by_arrival: false }
    }

    /// Everything from the end of a warm-up on.
    #[track_caller]
    pub fn after(warm_up: f64) -> Self {
        Self::new(warm_up, f64::INFINITY)
    }

    /// Counts what arrived inside the window, however late it is completed: for runs that drain.
    ///
    /// A process arrives when it is spawned, by a [`Source`](crate::Source) or by a loop of your own, and
    /// passes that time on to the processes that it spawns and the items that it puts. A process that exists
    /// from time 0 has the arrival time of the item that it is working on. Without one, its waits count by
    /// when they began and its observations by when they are made. See also [`Process::set_arrival_time`].
    pub fn by_arrival(self) -> Self {
        Self { by_arrival: true, ..self }
    }

    /// The start.
    pub fn from(&self) -> f64 {
        self.from
    }

    /// The end, which may be infinite.
    pub fn to(&self) -> f64 {
        self.to
    }

    /// Whether tallies count by arrival rather than by completion.
    pub fn counts_by_arrival(&self) -> bool {
        self.by_arrival
    }

    /// Whether `time` lies inside.
    #[inline(always)]
    pub fn contains(&self, time: f64) -> bool {
        self.from <= time && time < self.to
    }
}

impl World {
    /// The measuring window.
    pub fn window(&self) -> Window {
        self.window.get()
    }

    /// Sets the window for all statistics, and keeps the state of the model.
    ///
    /// What was measured so far is dropped, unless the start stays the same.
    ///
    /// # Errors
    /// If the change concerns time that has already passed.
    #[track_caller]
    pub fn set_window(&self, window: Window) -> Result<()> {
        let (old, now) = (self.window.get(), self.now());
        let goes_on = window.from == old.from && (window.by_arrival == old.by_arrival || now <= old.from);
        if goes_on && window.to.min(old.to) >= now {
            self.replace_window(window);
        } else if window.from >= now {
            self.restart_statistics(window);
        } else {
            return Err(Error::invalid("the start of a new window", "now or later", window.from));
        }
        Ok(())
    }

    /// Drops all that was measured so far and measures from now on. The model's state is kept.
    pub fn reset_statistics(&self) {
        let window = self.window.get();
        let to = if window.to > self.now() { window.to } else { f64::INFINITY };
        self.restart_statistics(Window { from: self.now(), to, ..window });
    }

    fn restart_statistics(&self, window: Window) {
        self.replace_window(window);
        self.primitives().for_each(|(_, primitive)| primitive.restart_statistics(self));
    }

    /// The clock, held inside the window. Levels integrate over this.
    #[inline(always)]
    pub fn measured_clock(&self) -> f64 {
        let (Window { from, to, .. }, now) = (self.window.get(), self.now());
        let time = if now > from { now } else { from };
        if time < to { time } else { to }
    }

    /// Whether something that the running process began at `since` and completes now is counted.
    #[inline(always)]
    pub fn counts(&self, since: f64) -> bool {
        self.counts_for(|| self.current_process(), since)
    }

    /// Whether something that `process` began at `since` and completes now is counted.
    #[inline(always)]
    pub fn counts_for(&self, process: impl FnOnce() -> Option<ProcessId>, since: f64) -> bool {
        if self.now() < self.fast_until.get() {
            return true;
        }
        std::hint::cold_path();
        self.judge_by_window(process(), since)
    }

    /// Whether an observation for the tally or counter `statistic` is counted. `start` is when the observed
    /// interval began, if it is one.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn counts_observation(&self, statistic: ObjectId, start: Option<f64>) -> bool {
        if self.now() < self.fast_until.get() {
            return true;
        }
        std::hint::cold_path();
        self.judge_observation(statistic, start)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn judge_observation(&self, statistic: ObjectId, start: Option<f64>) -> bool {
        if self.window.get().by_arrival {
            !self.closing.get()
                && (self.is_counted_entity(self.current.get())
                    || self.counts_observation_by_arrival(statistic, start))
        } else {
            self.judge_by_window(None, self.now())
        }
    }

    #[cold]
    #[inline(never)]
    fn judge_by_window(&self, process: Option<ProcessId>, since: f64) -> bool {
        let window = self.window.get();
        if window.by_arrival {
            let record = process.and_then(|process| self.record_of(process));
            return !self.closing.get()
                && (self.is_counted_entity(record) || self.counts_by_arrival(record, since));
        }
        let counts = window.contains(self.now()) && !self.closing.get();
        if counts && !self.labelled.get() && !self.observed.get() && !self.tracks_arrivals() {
            self.fast_until.set(window.to);
        }
        counts
    }

    fn replace_window(&self, window: Window) {
        self.set_mode(&self.window, window);
        if window.by_arrival {
            self.start_tracking_arrivals();
            self.review_background_tracking();
        }
    }

    /// The [label](Process::set_label) of a live process.
    pub fn label(&self, process: ProcessId) -> Option<Name> {
        self.record_of(process)?.if_extra(|extra| extra.label.clone())
    }
}

impl Process {
    /// Gives this process a label, such as its class of customer. From now on, the statistics of
    /// its waits are also kept under that label.
    pub fn set_label(&self, label: impl Into<Name>) {
        let label = label.into();
        self.set_mode(&self.labelled, true);
        self.record().with_extra(|extra| extra.label = Some(label));
    }
}
