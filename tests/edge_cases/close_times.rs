//! Times that differ only in their last bits keep their order, and their side of a run's limit.

use jsim::{Result, prelude::*};

/// How many neighbouring floats the times are spread over.
const SPAN: u64 = 200;
/// Around the sizes at which the calendar changes its way of working.
const COUNTS: [u64; 11] = [1, 2, 3, 11, 12, 31, 32, 63, 64, 65, 500];

/// Times are given by their bits: denormal, across the least normal, across a power of two, and huge.
fn bases() -> [u64; 4] {
    [1, f64::MIN_POSITIVE.to_bits() - 70, 1.0_f64.to_bits() - 70, f64::MAX.to_bits() - SPAN]
}

#[test]
fn actions_run_by_time_and_then_by_insertion_up_to_each_limit() -> Result<()> {
    for (base, count) in bases().into_iter().flat_map(|base| COUNTS.map(|count| (base, count))) {
        for (stride, cut) in [(0, 7), (1, 1), (SPAN - 1, 13), (37, 64), (50, 1), (64, SPAN - 1)] {
            let mut sim = Simulation::new(1);
            let ran = sim.shared("ran", Vec::new());
            let mut due: Vec<_> =
                (0..count).map(|index| (base + (70 + index * stride) % SPAN, index)).collect();
            for &(key, index) in &due {
                sim.schedule_at(f64::from_bits(key), move |world| {
                    ran.with(world, |ran| ran.push((world.now().to_bits(), index)));
                });
            }
            due.sort_unstable();
            for limit in (base..base + SPAN).step_by(cut as usize) {
                sim.run_until(f64::from_bits(limit))?;
                assert_eq!(ran.get(&sim), due[..due.partition_point(|&(key, _)| key < limit)]);
                sim.run_through(f64::from_bits(limit))?;
                assert_eq!(ran.get(&sim), due[..due.partition_point(|&(key, _)| key <= limit)]);
            }
            sim.run()?;
            assert_eq!(ran.get(&sim), due);
        }
    }
    Ok(())
}

#[test]
fn holds_overtake_neither_an_entry_nor_the_limit() -> Result<()> {
    for (base, count) in bases().into_iter().flat_map(|base| COUNTS.map(|count| (base, count))) {
        let keys = move |index: u64| (base + index % 5..base + SPAN).step_by((3 + index * 31 % 97) as usize);
        let mut sim = Simulation::new(1);
        let ran = sim.shared("ran", Vec::new());
        for index in 0..count {
            sim.spawn("holder", move |p| {
                for key in keys(index) {
                    p.hold_until(f64::from_bits(key));
                    ran.with(p, |ran| ran.push((p.now().to_bits(), index)));
                }
            });
        }
        // Each hold goes behind all those that end no later.
        let mut pending: Vec<_> = (0..count).map(|index| (base + index % 5, index)).collect();
        pending.sort_unstable();
        let mut due = Vec::new();
        while !pending.is_empty() {
            let (now, index) = pending.remove(0);
            due.push((now, index));
            if let Some(next) = keys(index).find(|&key| key > now) {
                pending.insert(pending.partition_point(|&(key, _)| key <= next), (next, index));
            }
        }
        for limit in [0, 1, 63, 64, 69, 70, 71, 190].map(|offset| base + offset) {
            sim.run_until(f64::from_bits(limit))?;
            assert_eq!(ran.get(&sim), due[..due.partition_point(|&(key, _)| key < limit)]);
        }
        sim.run()?;
        assert_eq!(ran.get(&sim), due);
    }
    Ok(())
}
