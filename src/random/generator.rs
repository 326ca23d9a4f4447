//! Named streams that take their distribution at each draw.

use std::cell::RefCell;

use rand::Rng;
use rand_distr::Distribution;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::seed::Seed;
use crate::kernel::{Metadata, Name, Primitive, Role, StreamNumber, World, handle};

handle! {
    /// A [`Stream`](super::Stream) that takes the distribution at each draw, for one that changes
    /// during the run. It is seeded, and has sub-streams, in the same way.
    Generator => GeneratorObject
}

enum GeneratorObject {
    Seeded(Seed, StreamNumber, RefCell<Xoshiro256PlusPlus>),
    Own(RefCell<Box<dyn Rng>>),
}

impl World {
    /// Makes a [`Generator`].
    pub fn generator(&self, name: impl Into<Name>) -> Generator {
        let name = name.into();
        let seed = Seed::next(self, 0, &name);
        Generator {
            key: self
                .add(name, |_| GeneratorObject::Seeded(seed, self.number_stream(), seed.generator().into())),
        }
    }

    /// Makes a [`Generator`] from one of your own, which alone decides its values.
    pub fn generator_with(&self, name: impl Into<Name>, generator: impl Rng + 'static) -> Generator {
        Generator { key: self.add(name, |_| GeneratorObject::Own(RefCell::new(Box::new(generator)))) }
    }
}

impl Generator {
    /// The next value of `distribution`.
    #[inline]
    #[track_caller]
    pub fn draw<T>(self, world: &World, distribution: impl Distribution<T>) -> T {
        match world.object(self.key) {
            GeneratorObject::Seeded(seed, number, generator) => match world.next_entity_draw(*number) {
                Some(draw) => distribution.sample(&mut seed.for_draw(draw)),
                None => distribution.sample(&mut *generator.borrow_mut()),
            },
            GeneratorObject::Own(generator) => distribution.sample(&mut **generator.borrow_mut()),
        }
    }
}

impl Primitive for GeneratorObject {
    fn kind(&self) -> &'static str {
        "stream"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Auxiliary)
    }
}
