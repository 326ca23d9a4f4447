//! A generator that is lent for one draw of a batch.

use rand::TryRng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Most draws take one word. This tells the compiler so, and by being a type of its own it gets its
/// own copy of the sampling code. That is then inlined, with the generator in registers.
pub(super) struct OneDraw<'a> {
    generator: &'a mut Xoshiro256PlusPlus,
    used: bool,
}

impl<'a> OneDraw<'a> {
    #[inline(always)]
    pub fn new(generator: &'a mut Xoshiro256PlusPlus) -> Self {
        Self { generator, used: false }
    }
}

/// Unlike `cold_path`, a call still marks its path once the test before it has been folded away.
#[cold]
#[inline(never)]
fn rarely() {
    std::hint::black_box(());
}

impl TryRng for OneDraw<'_> {
    type Error = !;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, !> {
        self.generator.try_next_u32()
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, !> {
        if std::mem::replace(&mut self.used, true) {
            rarely();
        }
        self.generator.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        self.generator.try_fill_bytes(bytes)
    }
}
