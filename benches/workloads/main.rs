//! The workloads that are timed against the peers, on the public API with default settings.
//!
//! `cargo bench --bench workloads` times each once. `-- run NAME` runs one and prints
//! `NAME COUNT VALUE`, which is how `benches/peers` calls it.

mod models;

use std::{process::ExitCode, time::Instant};

/// Gives the count of work done, and a value that shows it was done right.
type Workload = fn() -> jsim::Result<(u64, f64)>;

const WORKLOADS: [(&str, Workload); 8] = [
    ("queue", models::queue),
    ("customers", models::customers),
    ("reneging", models::reneging),
    ("hold-100", || models::hold(100)),
    ("hold-10k", || models::hold(10_000)),
    ("hold-1m", || models::hold(1_000_000)),
    ("short-runs", models::short_runs),
    ("actions", models::actions),
];

fn main() -> jsim::Result<ExitCode> {
    let names: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench" && word != "run").collect();
    if let Some(unknown) = names.iter().find(|name| WORKLOADS.iter().all(|(known, _)| known != name)) {
        eprintln!("no workload \"{unknown}\"; there are {}", WORKLOADS.map(|(name, _)| name).join(", "));
        return Ok(ExitCode::FAILURE);
    }
    for (name, workload) in WORKLOADS {
        if names.is_empty() || names.iter().any(|asked| asked == name) {
            let start = Instant::now();
            let (count, value) = workload()?;
            eprintln!("{name} took {:.3} s", start.elapsed().as_secs_f64());
            println!("{name} {count} {value}");
        }
    }
    Ok(ExitCode::SUCCESS)
}
