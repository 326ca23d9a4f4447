//! Periodic samples of any value.

use std::cell::RefCell;

use crate::{
    kernel::{Figure, Figures, Handle, Metadata, Name, Primitive, Role, World, handle},
    stats::Series,
};

handle! {
    /// A value sampled at a fixed period: see [`World::sample_every`].
    Sampler => SamplerObject
}

struct SamplerObject(RefCell<Series>);

impl World {
    /// Samples `value` now and then once per `period`, in the background.
    ///
    /// The series ignores the [window](crate::Window), since it is what a warm-up is chosen from.
    ///
    /// # Panics
    /// If `period` is not positive and finite.
    #[track_caller]
    pub fn sample_every(
        &self,
        name: impl Into<Name>,
        period: f64,
        mut value: impl FnMut(&World) -> f64 + 'static,
    ) -> Sampler {
        let series = Series::new(self.now(), period);
        let key = self.add(name, |_| SamplerObject(series.into()));
        let mut tick = 0;
        let action = self.schedule_repeating(self.now(), move |world| {
            world.primitive(key.id())?;
            let sample = value(world);
            let mut series = world.object(key).0.borrow_mut();
            series.record(tick, sample);
            tick += 1;
            Some(series.time(tick))
        });
        action.in_background(self);
        Sampler { key }
    }
}

impl Sampler {
    /// The samples so far.
    #[track_caller]
    pub fn series(self, world: &World) -> Series {
        world.object(self.key).0.borrow().clone()
    }
}

impl Primitive for SamplerObject {
    fn kind(&self) -> &'static str {
        "series"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Auxiliary)
    }

    fn report(&self, _: &World, figures: &mut Figures) {
        figures.add("", Figure::Series(self.0.borrow().clone()));
    }
}
