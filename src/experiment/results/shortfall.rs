//! A requested precision, and a measure that falls short of it.

use std::fmt;

use crate::experiment::Error;

/// How narrow an interval must be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    /// The half-width is at most this share of the mean: 0.05 is ± 5%.
    Relative(f64),
    /// The half-width is at most this, in the measure's own unit.
    Absolute(f64),
}

impl Precision {
    pub(crate) fn check(self) -> Result<(), Error> {
        match self {
            Self::Relative(share) if share > 0.0 && share < 1.0 => Ok(()),
            Self::Absolute(width) if width > 0.0 && width.is_finite() => Ok(()),
            Self::Relative(_) => {
                Err(Error::Setting(format!("a precision of {self} is not between 0% and 100%")))
            }
            Self::Absolute(_) => {
                Err(Error::Setting(format!("a precision of {self} is not a finite number above 0")))
            }
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Relative(share) => write!(f, "± {}%", (share * 1e12).round() / 1e10),
            Self::Absolute(width) => write!(f, "± {width}"),
        }
    }
}

/// A measure that was not precise enough when the cap was hit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shortfall {
    /// The name of the scenario.
    pub scenario: String,
    /// The name of the measure.
    pub measure: String,
    /// The precision that was asked for.
    pub wanted: Precision,
    /// How it falls short, such as "has not varied".
    pub reason: String,
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in `{}` {}; {} was asked for", self.measure, self.scenario, self.reason, self.wanted)
    }
}
