//! Shorthands for resources on the kernel's types. Another crate would write these as an extension trait.

use super::{Claim, Resource};
use crate::kernel::{Name, World, forward_options};

impl World {
    /// Makes a [`Resource`] of `capacity` units.
    pub fn resource(&self, name: impl Into<Name>, capacity: usize) -> Resource {
        Resource::builder(name, capacity).build(self)
    }
}

forward_options!(Claim { units(units: usize); priority(priority: impl Into<f64>); });
