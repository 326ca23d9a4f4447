//! Distributions in a modeller's terms. A bad parameter panics at the constructor's call.

mod bounded;
mod continuous;
mod discrete;
mod empirical;
mod parameters;
mod rate_table;
mod replay;
mod standard;
mod truncated_normal;

pub use bounded::{Pert, Triangular, Uniform};
pub use continuous::{Erlang, Exponential, Gamma, LogNormal, Normal, Weibull};
pub use discrete::{Bernoulli, Choice, Constant, Poisson};
pub use empirical::Empirical;
pub use rate_table::RateTable;
pub use truncated_normal::TruncatedNormal;
