//! The error of a failed stack allocation.

use std::io;

#[cfg(target_os = "linux")]
use super::limits::SystemLimit;

#[derive(Debug, thiserror::Error)]
pub(super) enum AllocationError {
    #[cfg(target_os = "linux")]
    #[error(
        "{source}: {limit}, or lower the stack size of {} KiB with Simulation::set_stack_size",
        stack_size >> 10
    )]
    Memory { source: io::Error, limit: SystemLimit, stack_size: usize },
    #[cfg(target_os = "linux")]
    #[error("{source}: {limit} (Simulation::set_stack_size does not change the number of mappings)")]
    Mappings { source: io::Error, limit: SystemLimit },
    #[error(
        "{source}; lower the stack size of {} KiB with Simulation::set_stack_size, or raise the \
         system's limits on memory",
        stack_size >> 10
    )]
    Unknown { source: io::Error, stack_size: usize },
}

impl AllocationError {
    #[cfg(target_os = "linux")]
    pub fn new(source: io::Error, limit: Option<SystemLimit>, stack_size: usize) -> Self {
        match limit {
            Some(limit @ SystemLimit::MappingCount(_)) => Self::Mappings { source, limit },
            Some(limit) => Self::Memory { source, limit, stack_size },
            None => Self::Unknown { source, stack_size },
        }
    }
}

impl From<AllocationError> for io::Error {
    fn from(error: AllocationError) -> Self {
        let kind = match &error {
            #[cfg(target_os = "linux")]
            AllocationError::Memory { source, .. } | AllocationError::Mappings { source, .. } => {
                source.kind()
            }
            AllocationError::Unknown { source, .. } => source.kind(),
        };
        Self::new(kind, error)
    }
}
