//! The options of a container, and their validation.

use super::{handle::Container, level::CompensatedLevel, object::ContainerObject};
use crate::{
    kernel::{Error, Name, World, fail, non_negative, or_fail},
    measure::Detail,
};

/// The options of a [`Container`].
#[derive(Clone, Debug)]
#[must_use = "there is no container until `build` is called"]
pub struct ContainerBuilder {
    name: Name,
    capacity: f64,
    level: f64,
    wait_detail: Detail,
    level_detail: Detail,
}

impl World {
    /// Makes a [`Container`] that holds `level` at first. The capacity may be infinite.
    ///
    /// # Panics
    /// Unless the level lies between 0 and the capacity.
    #[track_caller]
    pub fn container(&self, name: impl Into<Name>, capacity: f64, level: f64) -> Container {
        Container::builder(name, capacity, level).build(self)
    }
}

impl Container {
    /// Starts a container with options: see [`World::container`].
    pub fn builder(name: impl Into<Name>, capacity: f64, level: f64) -> ContainerBuilder {
        ContainerBuilder {
            name: name.into(),
            capacity,
            level,
            wait_detail: Detail::new(),
            level_detail: Detail::new(),
        }
    }
}

impl ContainerBuilder {
    /// Keeps more detail of the waits of getters and putters.
    pub fn wait_detail(self, wait_detail: Detail) -> Self {
        Self { wait_detail, ..self }
    }

    /// Keeps more detail of the level.
    pub fn level_detail(self, level_detail: Detail) -> Self {
        Self { level_detail, ..self }
    }

    /// Makes the container.
    #[track_caller]
    pub fn build(self, world: &World) -> Container {
        let Self { name, capacity, wait_detail, .. } = self;
        let level = or_fail(non_negative("a container's `level`", self.level));
        if capacity < level || capacity.is_nan() {
            fail(Error::invalid("a container's `capacity`", "at least its `level`", capacity));
        }
        let level = CompensatedLevel::new(world, capacity, level, self.level_detail);
        Container::from_key(world.add(name, |key| ContainerObject::new(world, key, level, &wait_detail)))
    }
}
