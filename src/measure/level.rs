//! A model's own time-weighted values.

use std::cell::RefCell;

use super::{Detail, Gauge, names, recordable, tally::kept_quantile};
use crate::{
    kernel::{Error, Figures, Happening, Metadata, Name, Primitive, Role, World, fail, handle},
    stats::TimeSummary,
};

handle! {
    /// A value, such as the stock on a shelf, that is averaged over time inside the [window](crate::Window).
    Level => LevelObject
}

struct LevelObject(RefCell<Gauge>);

impl World {
    /// Makes a [`Level`] that starts at `value`.
    ///
    /// # Panics
    /// If it is made during a run, after time 0, and a level of that name exists: it could mean that one or another.
    #[track_caller]
    pub fn level(&self, name: impl Into<Name>, value: f64) -> Level {
        self.level_with(name, value, Detail::new())
    }

    /// Makes a [`Level`] that also keeps a histogram, quantiles or a share within a threshold,
    /// each weighted by time.
    #[track_caller]
    pub fn level_with(&self, name: impl Into<Name>, value: f64, detail: Detail) -> Level {
        let gauge = Gauge::new(self, recordable("a level", value), detail);
        let name = name.into();
        let is_first = names::find::<LevelObject>(self, &name).is_none();
        if !is_first && self.is_running() && self.now() > 0.0 {
            fail(Error::misuse(format!(
                "a level \"{name}\" exists; make a shared level once, before the run, or give each its own name"
            )));
        }
        Level { key: names::add(self, name, LevelObject(gauge.into()), is_first) }
    }
}

impl Level {
    /// The present value.
    #[inline]
    #[track_caller]
    pub fn get(self, world: &World) -> f64 {
        world.object(self.key).0.borrow().get_value()
    }

    /// Sets the value from now on.
    ///
    /// # Panics
    /// If it is not a finite number.
    #[inline]
    #[track_caller]
    pub fn set(self, world: &World, value: f64) {
        let value = recordable("a level", value);
        world.object(self.key).0.borrow_mut().set(world, value);
        world.note(self, || world.current_process(), || Happening::Changed);
    }

    /// Changes the value by `change`.
    #[inline]
    #[track_caller]
    pub fn add(self, world: &World, change: f64) {
        self.set(world, self.get(world) + change);
    }

    /// The mean, spread and extremes up to now.
    #[track_caller]
    pub fn summary(self, world: &World) -> TimeSummary {
        world.object(self.key).0.borrow().integrate(world).summary
    }

    /// The time average up to now, which is undefined until time has passed.
    #[track_caller]
    pub fn mean(self, world: &World) -> Option<f64> {
        self.summary(world).mean()
    }

    /// The value that the level was at or below for the share `probability` of the time.
    ///
    /// # Panics
    /// Unless [`Detail::quantiles`] was asked for.
    #[track_caller]
    pub fn quantile(self, world: &World, probability: f64) -> Option<f64> {
        let quantile = world.object(self.key).0.borrow().integrate(world).quantile(probability);
        kept_quantile(quantile)
    }
}

impl Primitive for LevelObject {
    fn kind(&self) -> &'static str {
        "level"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Level)
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("level", self.0.borrow().get_value())]
    }

    fn report(&self, world: &World, figures: &mut Figures) {
        self.0.borrow().integrate(world).report(figures, "".into(), true);
    }

    fn restart_statistics(&self, world: &World) {
        self.0.borrow_mut().restart(world);
    }
}
