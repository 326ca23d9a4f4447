//! Deriving each stream's generator from the seed, the replication and the stream's name.

use std::{cell::RefCell, collections::HashMap};

use rand::{Rng, SeedableRng, TryRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::kernel::{Entity, Primitive, World, mix};

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// 256 bits that identify a stream. In a period of 2^256, streams that start at unrelated points
/// do not meet.
#[derive(Clone, Copy)]
pub(crate) struct Seed([u64; 4]);

/// How many streams have had each name, by the seed of the first of them.
#[derive(Default)]
struct NamesUsed(RefCell<HashMap<[u64; 4], u64>>);

impl Primitive for NamesUsed {
    fn kind(&self) -> &'static str {
        ""
    }
}

impl Seed {
    /// The seed of the next stream called `name`. `family` keeps the streams that the library
    /// makes for itself apart from the model's.
    pub fn next(world: &World, family: u64, name: &str) -> Self {
        let mut seed = Self([world.seed(), world.replication_number(), name.len() as u64, family]);
        seed.stir();
        for word in name.as_bytes().chunks(8) {
            seed.absorb(word.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        }
        let mut used = world.object(world.singleton::<NamesUsed>()).0.borrow_mut();
        let earlier = used.entry(seed.0).or_default();
        seed.absorb(*earlier);
        *earlier += 1;
        seed
    }

    fn absorb(&mut self, word: u64) {
        self.0[0] ^= word;
        self.stir();
    }

    /// A bijection in which every bit comes to depend on every other.
    fn stir(&mut self) {
        for round in 0..8 {
            let from = self.0[round % 4];
            let to = &mut self.0[(round + 1) % 4];
            *to = mix(to.wrapping_add(GOLDEN_RATIO) ^ from);
        }
    }

    pub fn fingerprint(self) -> u64 {
        self.0[0]
    }

    #[inline(always)]
    pub fn generator(self) -> Xoshiro256PlusPlus {
        let mut bytes = [0; 32];
        bytes
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(self.0)
            .for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        Xoshiro256PlusPlus::from_seed(bytes)
    }

    /// The generator for one draw of one entity. Each draw has its own, so a distribution that
    /// uses more numbers in one scenario shifts nothing else.
    #[inline(always)]
    pub fn for_draw(&self, (entity, draw): (Entity, u64)) -> DrawGenerator<'_> {
        let key = mix(entity.source ^ entity.ordinal).wrapping_add(draw.wrapping_mul(GOLDEN_RATIO));
        DrawGenerator { seed: self, key, used: false, rest: None }
    }
}

/// The generator whose state is a seed's words, each mixed with a key. Most draws take only its
/// first word, so it is made in full only for a second.
pub(crate) struct DrawGenerator<'a> {
    seed: &'a Seed,
    key: u64,
    used: bool,
    rest: Option<Xoshiro256PlusPlus>,
}

impl DrawGenerator<'_> {
    #[inline(always)]
    fn state(&self) -> [u64; 4] {
        self.seed.0.map(|word| mix(word ^ self.key))
    }

    #[cold]
    #[inline(never)]
    fn later_word(&mut self) -> u64 {
        let mut rest = self.rest.take().unwrap_or_else(|| {
            let mut generator = Seed(self.state()).generator();
            generator.next_u64();
            generator
        });
        let word = rest.next_u64();
        self.rest = Some(rest);
        word
    }
}

impl TryRng for DrawGenerator<'_> {
    type Error = !;

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, !> {
        if std::mem::replace(&mut self.used, true) {
            return Ok(self.later_word());
        }
        // The first word does not depend on the middle of the state.
        let [first, .., last] = self.state();
        Ok(Seed([first, 1, 1, last]).generator().next_u64())
    }

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, !> {
        Ok((self.next_u64() >> 32) as u32)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generator_of_a_draw_gives_the_words_of_the_whole_one() {
        let seed = Seed([1, 2, 3, 4]);
        for draw in 0..100 {
            let mut lazy = seed.for_draw((Entity { source: 5, ordinal: 6 }, draw));
            let mut whole = Seed(lazy.state()).generator();
            let take = |generator: &mut dyn Rng| {
                let mut bytes = [0; 11];
                let short = (draw % 2 == 0).then(|| generator.next_u32());
                generator.fill_bytes(&mut bytes);
                (short, bytes, generator.next_u64())
            };
            assert_eq!(take(&mut lazy), take(&mut whole));
        }
    }
}
