//! A model's own observations and counts.

use std::cell::{Cell, RefCell};

use super::{Detail, Observations, names::find_or_add, recordable};
use crate::{
    kernel::{
        Error, Figure, Figures, Handle, Metadata, Name, Primitive, Role, World, fail, handle, with_borrow_mut,
    },
    stats::Summary,
};

handle! {
    /// Collects observations, such as times in the system, inside the [window](crate::Window).
    Tally => TallyObject
}

struct TallyObject(RefCell<Observations>);

impl World {
    /// Makes a [`Tally`]. During a run, a tally of an existing name is that one.
    pub fn tally(&self, name: impl Into<Name>) -> Tally {
        Tally { key: find_or_add(self, name.into(), || TallyObject(RefCell::default())).0 }
    }

    /// Makes a [`Tally`] that also keeps a histogram, quantiles or a share within a threshold.
    ///
    /// # Panics
    /// During a run, if a tally of that name exists with another `detail`.
    #[track_caller]
    pub fn tally_with(&self, name: impl Into<Name>, detail: Detail) -> Tally {
        let (key, is_new) =
            find_or_add(self, name.into(), || TallyObject(Observations::new(detail.clone()).into()));
        if !is_new && !self.object(key).0.borrow().has_detail(&detail) {
            fail(Error::misuse(format!(
                "the tally \"{}\" exists with another `Detail`; pass the same one, or use another name",
                self.object_name(key)
            )));
        }
        Tally { key }
    }

    /// Makes a [`Counter`]. During a run, a counter of an existing name is that one.
    pub fn counter(&self, name: impl Into<Name>) -> Counter {
        Counter { key: find_or_add(self, name.into(), || CounterObject(Cell::new(0.0))).0 }
    }
}

impl Tally {
    /// Records an observation.
    ///
    /// # Panics
    /// If it is not a finite number.
    #[inline]
    #[track_caller]
    pub fn record(self, world: &World, value: f64) {
        self.record_for(world, None, value);
    }

    /// Records the time that has passed since `start`.
    #[inline]
    #[track_caller]
    pub fn record_since(self, world: &World, start: f64) {
        self.record_for(world, Some(start), world.now() - start);
    }

    #[inline(always)]
    #[track_caller]
    fn record_for(self, world: &World, start: Option<f64>, value: f64) {
        let (tally, value) = (world.object(self.key), recordable("an observation", value));
        if world.counts_observation(self.id(), start) {
            with_borrow_mut(&tally.0, |observations| observations.record(value));
        }
    }

    /// The count, mean, spread and extremes so far.
    #[track_caller]
    pub fn summary(self, world: &World) -> Summary {
        world.object(self.key).0.borrow().summary()
    }

    /// The mean so far, which is undefined without observations.
    #[track_caller]
    pub fn mean(self, world: &World) -> Option<f64> {
        self.summary(world).mean()
    }

    /// The value below which the share `probability` of the observations lies.
    ///
    /// # Panics
    /// Unless [`Detail::quantiles`] was asked for.
    #[track_caller]
    pub fn quantile(self, world: &World, probability: f64) -> Option<f64> {
        let quantile = world.object(self.key).0.borrow().quantile(probability);
        kept_quantile(quantile)
    }
}

#[track_caller]
pub(super) fn kept_quantile(quantile: Option<Option<f64>>) -> Option<f64> {
    match quantile {
        Some(quantile) => quantile,
        None => {
            fail(Error::misuse("no quantiles are kept here: ask for them with `Detail::new().quantiles()`"))
        }
    }
}

impl Primitive for TallyObject {
    fn kind(&self) -> &'static str {
        "tally"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Auxiliary)
    }

    fn report(&self, _: &World, figures: &mut Figures) {
        self.0.borrow().report(figures, "".into(), true);
    }

    fn restart_statistics(&self, _: &World) {
        self.0.replace_with(|observations| observations.blank());
    }
}

handle! {
    /// Adds up events or amounts, such as parts made or money spent, inside the [window](crate::Window).
    Counter => CounterObject
}

struct CounterObject(Cell<f64>);

impl Counter {
    /// Adds 1.
    #[inline]
    #[track_caller]
    pub fn increment(self, world: &World) {
        self.add(world, 1.0);
    }

    /// Adds `amount`.
    ///
    /// # Panics
    /// If it is not a finite number.
    #[inline]
    #[track_caller]
    pub fn add(self, world: &World, amount: f64) {
        let total = &world.object(self.key).0;
        if !amount.is_finite() {
            fail(Error::invalid("an amount to count", "finite", amount));
        }
        if world.counts_observation(self.id(), None) {
            total.set(total.get() + amount);
        }
    }

    /// The total so far.
    #[track_caller]
    pub fn total(self, world: &World) -> f64 {
        world.object(self.key).0.get()
    }
}

impl Primitive for CounterObject {
    fn kind(&self) -> &'static str {
        "counter"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Counter)
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("total", self.0.get())]
    }

    fn report(&self, _: &World, figures: &mut Figures) {
        figures.headline("", Figure::Value(Some(self.0.get())));
    }

    fn restart_statistics(&self, _: &World) {
        self.0.set(0.0);
    }
}
