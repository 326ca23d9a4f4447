//! The passage of an event through a pipeline's modules.

use std::{
    cell::{Cell, RefMut},
    collections::VecDeque,
    mem::DropGuard,
    time::SystemTime,
};

use super::{
    Context, Outcome, Pipeline, Scope,
    types::{Modules, PipelineObject, State},
};
use crate::kernel::{Error, Figure, Figures, Metadata, Primitive, Result, Role, World};

/// The longest chain of events that each dispatch the next. The step loop cannot see such a spin.
const DISPATCH_LIMIT: u32 = 1_000_000;

fn add(count: &Cell<u64>, more: u64) {
    count.set(count.get() + more);
}

impl<C: Context> PipelineObject<C> {
    pub fn new(
        handle: Pipeline<C>,
        context: C,
        options: C::Options,
        modules: Modules<C>,
        max_time: f64,
    ) -> Self {
        Self {
            handle,
            state: State { context, modules, follow_ups: VecDeque::new() }.into(),
            options,
            max_time,
            started_at: SystemTime::now(),
            stopped_at: Cell::new(None),
            processed: Cell::new(0),
            dropped: Cell::new(0),
            counted: Cell::new(0),
            counted_blocked: Cell::new(0),
        }
    }

    /// Whether an event at `time` is processed. If not, it is counted as dropped.
    #[inline]
    pub fn admits(&self, time: f64) -> bool {
        let admitted = time <= self.max_time && self.stopped_at.get().is_none();
        if !admitted {
            add(&self.dropped, 1);
        }
        admitted
    }

    #[inline]
    #[track_caller]
    pub fn state(&self) -> Result<RefMut<'_, State<C>>> {
        let Ok(state) = self.state.try_borrow_mut() else {
            return Err(Error::misuse(
                "a pipeline is used inside another use of it; in a module, use `cx.context` and `cx.dispatch`",
            ));
        };
        Ok(state)
    }

    /// Runs `work` on the state. What an error or a panic leaves undispatched is dropped.
    #[inline]
    #[track_caller]
    fn enter<R>(&self, work: impl FnOnce(&mut State<C>) -> Result<R>) -> Result<R> {
        let mut state = DropGuard::new(self.state()?, |mut state| {
            if !state.follow_ups.is_empty() {
                add(&self.dropped, state.follow_ups.len() as u64);
                state.follow_ups.clear();
            }
        });
        work(&mut state)
    }

    #[inline]
    fn split<'a>(&'a self, world: &'a World, state: &'a mut State<C>) -> (&'a mut Modules<C>, Scope<'a, C>) {
        let State { context, modules, follow_ups } = state;
        let (options, pipeline) = (&self.options, self.handle);
        (modules, Scope { context, options, world, pipeline, reason: None, follow_ups, depth: 0 })
    }

    pub fn set_up(&self, world: &World) -> Result<()> {
        let mut ready = 0;
        let result = self.enter(|state| {
            let (modules, mut cx) = self.split(world, state);
            modules.iter_mut().try_for_each(|module| module.set_up(&mut cx).map(|()| ready += 1))?;
            self.pass_follow_ups(modules, &mut cx)
        });
        if result.is_err() {
            self.state()?.modules.truncate(ready);
            self.shut_down(world).unwrap_or_else(|error| log::error!("{error}"));
        }
        result
    }

    #[inline]
    #[track_caller]
    pub fn dispatch(&self, world: &World, mut event: C::Event) -> Result<Outcome<C::Event, C::Reason>> {
        if !self.admits(world.now()) {
            return Ok(Outcome::Dropped(event));
        }
        self.enter(|state| {
            let (modules, mut cx) = self.split(world, state);
            let reason = self.pass(modules, &mut cx, &mut event)?;
            self.pass_follow_ups(modules, &mut cx)?;
            Ok(match reason {
                Some(reason) => Outcome::Blocked(event, reason),
                None => Outcome::Passed(event),
            })
        })
    }

    /// Runs each module on one event, and gives the reason that it ends with.
    #[inline]
    fn pass(
        &self,
        modules: &mut Modules<C>,
        cx: &mut Scope<'_, C>,
        event: &mut C::Event,
    ) -> Result<Option<C::Reason>> {
        cx.reason = None;
        for module in modules {
            module.run(cx, event)?;
        }
        add(&self.processed, 1);
        if cx.counts(cx.world.now()) {
            add(&self.counted, 1);
            add(&self.counted_blocked, cx.reason.is_some().into());
        }
        Ok(cx.reason.take())
    }

    #[inline]
    fn pass_follow_ups(&self, modules: &mut Modules<C>, cx: &mut Scope<'_, C>) -> Result<()> {
        while let Some((mut event, depth)) = cx.follow_ups.pop_front() {
            if depth > DISPATCH_LIMIT {
                add(&self.dropped, 1);
                return Err(Error::misuse(format!(
                    "the modules spin: more than {DISPATCH_LIMIT} events in a row each dispatched the next"
                )));
            }
            cx.depth = depth;
            self.pass(modules, cx, &mut event)?;
        }
        Ok(())
    }

    #[track_caller]
    pub fn shut_down(&self, world: &World) -> Result<()> {
        self.enter(|state| {
            self.stopped_at.set(self.stopped_at.get().or_else(|| Some(SystemTime::now())));
            let (modules, mut cx) = self.split(world, state);
            let mut first = Ok(());
            // Each is taken out before its turn, so none is shut down twice, even after a panic.
            while !modules.is_empty() {
                match modules.remove(0).shut_down(&mut cx) {
                    Err(error) if first.is_err() => log::error!("{error}"),
                    result => first = first.and(result),
                }
            }
            first
        })
    }
}

impl<C: Context> Primitive for PipelineObject<C> {
    fn kind(&self) -> &'static str {
        "pipeline"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Auxiliary)
    }

    fn in_use(&self) -> Option<&'static str> {
        self.state.try_borrow_mut().is_err().then_some("it is in use")
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("processed", self.processed.get() as f64), ("dropped", self.dropped.get() as f64)]
    }

    fn report(&self, _: &World, figures: &mut Figures) {
        figures.headline("events", Figure::Count(self.counted.get()));
        figures.headline("blocked", Figure::Count(self.counted_blocked.get()));
        figures.add("dropped", Figure::Count(self.dropped.get()));
    }

    fn restart_statistics(&self, _: &World) {
        self.counted.set(0);
        self.counted_blocked.set(0);
    }
}
