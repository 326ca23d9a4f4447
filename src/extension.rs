//! The parts that the built-in primitives are made of, for [primitives of your own](crate::Primitive).
//!
//! Most need only [`Primitive`](crate::Primitive), [`Request`](crate::Request) and [`WaitLine`](crate::WaitLine).

pub use crate::{
    collections::{PriorityList, Rank},
    kernel::{
        DueCursor, FastContext, Limits, Registration, StatisticsContext, expect_met, handle, non_negative,
        or_fail, out_of_line, with_borrow_mut, with_context,
    },
    measure::{CountGauge, Gauge, Integrals, compute_ratio},
    sync::{WaitEntry, check_priority},
};
