//! Checks whose messages name the distribution, the parameter and the value.

/// The parameters of the named distribution.
#[derive(Clone, Copy)]
pub(super) struct Parameters(pub &'static str);

impl Parameters {
    #[inline]
    #[track_caller]
    pub fn require(self, holds: bool, name: &str, value: f64, rule: impl std::fmt::Display) -> f64 {
        assert!(holds, "{}: {name} must be {rule}, not {value:?}", self.0);
        value
    }

    #[inline]
    #[track_caller]
    pub fn finite(self, name: &str, value: f64) -> f64 {
        self.require(value.is_finite(), name, value, "finite")
    }

    #[inline]
    #[track_caller]
    pub fn positive(self, name: &str, value: f64) -> f64 {
        self.require(value.is_finite() && value > 0.0, name, value, "finite and positive")
    }

    #[inline]
    #[track_caller]
    pub fn not_negative(self, name: &str, value: f64) -> f64 {
        self.require(value.is_finite() && value >= 0.0, name, value, "finite and not negative")
    }

    #[track_caller]
    pub fn ordered(self, min: f64, max: f64) {
        self.require(max >= min, "max", max, format_args!("at least min ({min:?})"));
    }

    /// Checks a finite range and gives its width.
    #[track_caller]
    pub fn range(self, min: f64, max: f64) -> f64 {
        self.ordered(self.finite("min", min), self.finite("max", max));
        self.finite("max - min", max - min)
    }

    #[track_caller]
    pub fn range_with_mode(self, min: f64, mode: f64, max: f64) -> f64 {
        let width = self.range(min, max);
        let inside = (min..=max).contains(&mode);
        self.require(inside, "mode", mode, format_args!("from min ({min:?}) to max ({max:?})"));
        width
    }

    /// Checks the mean and standard deviation of a quantity that cannot be negative, and gives its squared
    /// coefficient of variation.
    #[track_caller]
    pub fn relative_variance(self, mean: f64, std_dev: f64) -> f64 {
        self.not_negative("mean", mean);
        if self.not_negative("std_dev", std_dev) == 0.0 {
            return 0.0;
        }
        self.finite("(std_dev / mean)²", (std_dev / self.positive("mean", mean)).powi(2))
    }

    #[track_caller]
    pub fn not_empty<T>(self, name: &str, items: &[T]) {
        assert!(!items.is_empty(), "{}: {name} must not be empty", self.0);
    }

    /// Unwraps what `rand_distr` built from parameters that were checked already.
    #[track_caller]
    pub fn built<T>(self, result: Result<T, impl std::fmt::Display>) -> T {
        match result {
            Ok(distribution) => distribution,
            Err(error) => panic!("{}: {error}", self.0),
        }
    }
}
