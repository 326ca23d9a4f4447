//! Running a world: the step loop, failures and shutdown.

mod abort;
mod background;
mod ending;
mod failure;
mod scope;
#[cfg(unix)]
mod signals;
mod simulation;
mod step_loop;
mod thread_exit;

pub(super) use ending::end_from_within;
pub(crate) use scope::Panicked;
pub(super) use scope::suppress_panic;
pub use scope::{fail, or_fail};
pub use simulation::Simulation;
pub use step_loop::Halt;
pub(super) use step_loop::RunControl;

cfg_select! {
    all(target_os = "linux", target_env = "gnu", target_arch = "x86_64", target_pointer_width = "64") => {
        mod backtrace;
        mod landing_pads;
    }
    _ => {
        mod landing_pads {
            /// Here, every process is unwound.
            #[allow(unsafe_code)]
            pub(super) unsafe fn can_skip_unwind(_bottom: usize, _top: usize) -> bool {
                false
            }
        }
    }
}
