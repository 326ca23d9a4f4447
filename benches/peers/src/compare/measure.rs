//! What one run costs, as the operating system counts it for the whole process.

use std::io;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use wait4::{ResUse, Wait4};

use crate::workload::Workload;

#[derive(Clone, Copy)]
pub struct Cost {
    /// User plus system time.
    pub cpu_seconds: f64,
    pub peak_resident_bytes: u64,
}

impl Cost {
    /// The better time and the higher peak of two runs.
    pub fn merge(self, other: Self) -> Self {
        Self {
            cpu_seconds: self.cpu_seconds.min(other.cpu_seconds),
            peak_resident_bytes: self.peak_resident_bytes.max(other.peak_resident_bytes),
        }
    }
}

/// Runs the command. A run that fails or reports a wrong result has no cost worth comparing.
pub fn measure(mut command: Command, workload: Workload) -> Result<Cost> {
    let mut child =
        command.stdout(Stdio::piped()).spawn().with_context(|| format!("cannot run {command:?}"))?;
    let output = io::read_to_string(child.stdout.take().expect("the output is piped"));
    let ResUse { status, rusage } = child.wait4()?;
    ensure!(status.success(), "it ended with {status}");
    workload.check(&output?)?;
    Ok(Cost { cpu_seconds: (rusage.utime + rusage.stime).as_secs_f64(), peak_resident_bytes: rusage.maxrss })
}
