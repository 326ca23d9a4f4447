//! The inspector through its own loopback server, without a browser.

mod client;
mod controls;
#[expect(dead_code, reason = "the example's main is not called")]
#[path = "../../examples/custom_primitive.rs"]
mod custom_primitive;
mod guards;
mod models;
mod panels;
mod results;
