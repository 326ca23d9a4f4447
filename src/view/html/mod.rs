//! A study's results as one page, with no script and nothing to fetch.
//!
//! The templates escape all text that they interpolate. Only the style sheet is inserted unescaped.

mod axis;
mod chart;
mod distributions;
mod estimates;
mod page;
mod parameters;
mod scenarios;
mod warm_up;
