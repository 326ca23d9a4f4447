//! The level of a container, with compensated summation and a tolerance for rounding errors.

use super::request::{AmountRequest, Direction};
use crate::{
    kernel::World,
    measure::{Detail, Gauge},
};

pub(super) struct CompensatedLevel {
    pub capacity: f64,
    pub gauge: Gauge,
    /// The rounding error of the gauge's value.
    residue: f64,
    /// A bound on the representation errors of the amounts moved since it was last empty or full.
    tolerance: f64,
}

/// The rounding error that an amount may carry. Integers are exact.
#[inline]
fn bound_rounding_error(amount: f64) -> f64 {
    // From here on, every `f64` is an integer. Unlike `fract`, adding it calls no library.
    const MIN_INTEGRAL: f64 = 1.0 / f64::EPSILON;
    let amount = amount.abs();
    if amount >= MIN_INTEGRAL || (amount + MIN_INTEGRAL) - MIN_INTEGRAL == amount {
        0.0
    } else {
        4.0 * f64::EPSILON * amount
    }
}

impl CompensatedLevel {
    pub fn new(world: &World, capacity: f64, level: f64, detail: Detail) -> Self {
        Self {
            capacity,
            gauge: Gauge::new(world, level, detail),
            residue: 0.0,
            tolerance: bound_rounding_error(level),
        }
    }

    /// The amount that would move, if the request can be met.
    #[inline]
    pub fn compute_grantable(&self, request: AmountRequest) -> Option<f64> {
        let level = self.gauge.get_value() + self.residue;
        let available = if request.direction == Direction::Get { level } else { self.capacity - level };
        let tolerance = self.tolerance
            + bound_rounding_error(self.capacity) * f64::from(request.direction == Direction::Put);
        if request.amount == 0.0
            || request.amount <= available + tolerance + bound_rounding_error(request.amount)
        {
            Some(request.amount)
        } else {
            (request.is_partial && available > tolerance).then_some(available)
        }
    }

    #[inline]
    pub fn add(&mut self, world: &World, change: f64) {
        // Knuth's two-sum: `sum + error` is exact.
        let (old, sum) = (self.gauge.get_value(), self.gauge.get_value() + change);
        let error = (old - (sum - (sum - old))) + (change - (sum - old)) + self.residue;
        let mut level = sum + error;
        self.residue = error - (level - sum);
        self.tolerance += bound_rounding_error(change);
        if level <= self.tolerance && change < 0.0 {
            (level, self.residue, self.tolerance) = (0.0, 0.0, 0.0);
        } else if (level - self.capacity).abs() <= self.tolerance + bound_rounding_error(self.capacity)
            && change > 0.0
        {
            (level, self.residue, self.tolerance) = (self.capacity, 0.0, bound_rounding_error(self.capacity));
        }
        self.gauge.set(world, level);
    }
}
