//! Generator adapters that reveal which words a sampler of `rand_distr` consumed.

use std::hint::cold_path;

use rand::{Rng, TryRng};

/// Implements a generator from the body of its `next_u64`.
macro_rules! impl_rng {
    (impl$(<$parameter:ident>)? for $type:ty, |$this:ident| $next_word:expr) => {
        impl$(<$parameter: Rng>)? TryRng for $type {
            type Error = !;

            #[inline(always)]
            fn try_next_u64(&mut self) -> Result<u64, !> {
                let $this = self;
                Ok($next_word)
            }

            fn try_next_u32(&mut self) -> Result<u32, !> {
                Ok((self.next_u64() >> 32) as u32)
            }

            fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
                rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
            }
        }
    };
}

/// Keeps the last two words of a generator. It skips the first word, which is the only one of most draws and
/// never gives a tail its value.
pub(super) struct RecordingRng<R> {
    rng: R,
    pub word_count: usize,
    pub words: [u64; 2],
}

impl<R> RecordingRng<R> {
    #[inline(always)]
    pub fn new(rng: R) -> Self {
        Self { rng, word_count: 0, words: [0; 2] }
    }
}

impl_rng!(impl<R> for RecordingRng<R>, |this| {
    let word = this.rng.next_u64();
    if this.word_count > 0 {
        cold_path();
        this.words = [this.words[1], word];
    }
    this.word_count += 1;
    word
});

/// Gives a word that was drawn already, and then those of `rng`.
pub(super) struct ReplayRng<R> {
    pub first_word: Option<u64>,
    pub rng: R,
}

impl ReplayRng<ExhaustedRng> {
    #[inline(always)]
    pub fn from_word(word: u64) -> Self {
        Self { first_word: Some(word), rng: ExhaustedRng { is_used: false } }
    }
}

impl_rng!(impl<R> for ReplayRng<R>, |this| this.first_word.take().unwrap_or_else(|| this.rng.next_u64()));

/// Notes that it was used, and gives the middle of the range, which ends every loop of a ziggurat.
pub(super) struct ExhaustedRng {
    pub is_used: bool,
}

impl_rng!(impl for ExhaustedRng, |this| {
    this.is_used = true;
    1 << 63
});
