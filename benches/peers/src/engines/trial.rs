//! The random numbers and the running mean that every model uses.

use std::cell::{Cell, RefCell};

use rand::SeedableRng;
use rand_distr::{Distribution, Exp1};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::workload::Outcome;

/// Keeps no statistics beyond the one mean that shows the work was done.
#[derive(Clone)]
pub struct Trial {
    generator: RefCell<Xoshiro256PlusPlus>,
    count: Cell<u64>,
    sum: Cell<f64>,
}

impl Trial {
    pub fn new() -> Self {
        let generator = RefCell::new(Xoshiro256PlusPlus::seed_from_u64(1));
        Self { generator, count: Cell::new(0), sum: Cell::new(0.0) }
    }

    /// An exponential variate. This is `rand_distr::Exp`, with a constant rate folded in.
    #[inline]
    pub fn exp(&self, rate: f64) -> f64 {
        let unit: f64 = Exp1.sample(&mut *self.generator.borrow_mut());
        unit * rate.recip()
    }

    pub fn observe(&self, value: f64) {
        self.count.update(|count| count + 1);
        self.sum.update(|sum| sum + value);
    }

    pub fn outcome(&self) -> Outcome {
        Outcome { count: self.count.get(), value: self.sum.get() / self.count.get() as f64 }
    }
}
