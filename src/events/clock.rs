//! The types in which modules write times.

use crate::kernel::{Error, Result};

/// Up to here, an `f64` holds every whole number.
const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A type for the times and delays of a [`Pipeline`](super::Pipeline): `f64` or an integer.
///
/// Integer times are exact. One that the type cannot hold, or that is not below 2<sup>53</sup>,
/// is refused and never rounded.
pub trait Clock: Copy {
    /// The simulation's time that lies `self` after `origin`.
    ///
    /// # Errors
    /// If it cannot be held exactly.
    #[track_caller]
    fn after(self, origin: f64) -> Result<f64>;

    /// What this clock reads at the simulation's `time`. Between two ticks it reads the earlier.
    fn reading(time: f64) -> Self;
}

impl Clock for f64 {
    #[inline(always)]
    fn after(self, origin: f64) -> Result<f64> {
        Ok(origin + self)
    }

    #[inline(always)]
    fn reading(time: f64) -> Self {
        time
    }
}

macro_rules! integer_clocks {
    ($($integer:ty),*) => {$(
        impl Clock for $integer {
            #[inline(always)]
            fn after(self, origin: f64) -> Result<f64> {
                let time = origin + self as f64;
                if time < LARGEST_EXACT.min(Self::MAX as f64 + 1.0) {
                    Ok(time)
                } else {
                    let expected = concat!("below 2^53 and within `", stringify!($integer), "`");
                    Err(Error::invalid("an integer time", expected, time))
                }
            }

            #[inline(always)]
            fn reading(time: f64) -> Self {
                time as Self
            }
        }
    )*};
}

integer_clocks!(i32, i64, u32, u64, usize);
