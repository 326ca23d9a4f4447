//! Memory over many replications. It is a program of its own because it measures the whole process.
#![cfg(target_os = "linux")]

use jsim::prelude::*;

fn peak_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    1024 * kibibytes.unwrap().parse::<u64>().unwrap()
}

/// Each replication has a histogram, and ends with a process that is suspended and owns memory.
fn model(sim: &mut Simulation, _: &()) -> jsim::Result<()> {
    let tally = sim.tally_with("x", Detail::new().histogram(0.0, 1.0, 100));
    sim.spawn("sleeper", move |p| {
        let luggage = vec![1_u8; 1000];
        tally.record(p, 0.5);
        p.hold(10.0);
        drop(luggage);
    });
    Ok(())
}

#[test]
fn a_finished_replication_keeps_only_its_row() {
    const REPLICATIONS: u64 = 100_000;
    // The row's place in the table of numbers, and the slack of growing lists.
    const OVERHEAD: u64 = 64;
    let run = |count| Experiment::new(model, ()).length(1.0).replications(count).threads(2).run().unwrap();
    run(1000);
    let before = peak_bytes();
    let results = run(REPLICATIONS);
    let each = (peak_bytes() - before) / REPLICATIONS;
    assert_eq!(results.estimate("base", "x.mean").unwrap().count, REPLICATIONS);
    assert!(each <= 8 * results.measures().len() as u64 + OVERHEAD, "{each} bytes for each replication");
}
