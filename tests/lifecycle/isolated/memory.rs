//! What a process costs, and that nothing is kept of what has ended.

use std::hint::black_box;

use jsim::prelude::*;

use super::isolate;

/// What "flat" allows for the allocator and for the longest queue so far.
const SLACK: u64 = 512 << 10;

/// A figure of `/proc/self/status`, in bytes.
fn status(field: &str) -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB"));
    1024 * kibibytes.unwrap().parse::<u64>().unwrap()
}

/// How much more memory is resident after `work`.
fn growth(work: impl FnOnce()) -> u64 {
    let before = status("RssAnon:");
    work();
    status("RssAnon:").saturating_sub(before)
}

fn has_guard_markers() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    version[..] >= [6, 13][..] && std::env::var_os("JSIM_STACK_GUARDS").is_none()
}

/// Eight tellers at a load of 0.9, with 7.2 customers per unit of time, who may give up.
fn bank(seed: u64, patience: f64) -> (Simulation, Resource) {
    let sim = Simulation::new(seed);
    let tellers = sim.resource("tellers", 8);
    let gap = sim.stream("gap", Exponential::mean(1.0 / 7.2));
    let service = sim.stream("service", Exponential::mean(1.0));
    sim.spawn("door", move |p| {
        loop {
            p.hold(gap.sample(p));
            p.spawn("customer", move |p| {
                if tellers.request().timeout(patience).wait(p).is_ok() {
                    p.hold(service.sample(p));
                    tellers.release(p);
                }
            });
        }
    });
    (sim, tellers)
}

/// Runs a model in which every kind of event recurs, with a period of one unit of time.
fn clockwork() -> Simulation {
    let sim = Simulation::new(1);
    let (desk, gate) = (sim.resource("desk", 1), sim.semaphore("gate", 0));
    let (shelf, post) = (Store::builder("shelf").capacity(1).build(&sim), sim.mailbox("post"));
    let (noise, tally) = (sim.stream("noise", Exponential::mean(1.0)), sim.tally("tally"));
    sim.schedule_repeating(0.0, move |world| {
        for _ in 0..3 {
            world.spawn("customer", move |p| {
                desk.request().timeout(1e9).wait(p).unwrap();
                p.hold(0.125);
                desk.release(p);
                desk.serve(p, 0.125);
                shelf.put(p, 1);
            });
            world.spawn("collector", move |p| {
                assert!(gate.permit().timeout(0.5).wait(p).is_err());
                p.hold(0.375);
                let item = shelf.get(p);
                post.send(p, item);
                tally.record(p, noise.sample(p));
            });
            world.spawn("reader", move |p| assert_eq!(post.receive(p), 1));
        }
        world.schedule_in(0.25, |_| ());
        world.schedule_in(1e9, |_| ()).cancel(world).unwrap();
        Some(world.now() + 1.0)
    });
    sim
}

/// Checks the cost of `count` processes that have all started, and lets them end.
fn check_started(count: u64) {
    let mut sim = Simulation::new(1);
    let (desk, done) = (sim.resource("desk", 0), sim.counter("done"));
    let resident = growth(|| {
        for _ in 0..count {
            sim.spawn("customer", move |p| {
                p.hold(1.0);
                desk.acquire(p);
                done.increment(p);
            });
        }
        sim.run_until(2.0).unwrap();
    });
    eprintln!("{} bytes resident for each of {count} started processes", resident / count);
    assert_eq!((sim.process_count(), desk.queue_len(&sim) as u64), (count, count));
    assert!(resident <= count * (5 << 10));
    desk.set_capacity(&sim, 1);
    sim.set_spin_limit(2 * count);
    sim.run().unwrap();
    assert_eq!(done.total(&sim), count as f64);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "frames are larger in a debug build")]
fn a_started_process_takes_at_most_5_kib() {
    isolate(|| check_started(20_000)).assert_finished();
}

#[test]
#[cfg_attr(debug_assertions, ignore = "long, and takes 5 GiB")]
fn a_million_processes_live_at_once() {
    if !has_guard_markers() {
        return eprintln!("skipped: guard markers need Linux 6.13");
    }
    isolate(|| check_started(1_000_000)).assert_finished();
}

#[test]
fn guard_markers_allow_more_stacks_than_there_are_mappings() {
    if !has_guard_markers() {
        return eprintln!("skipped: guard markers need Linux 6.13");
    }
    let program = || {
        let mut sim = Simulation::new(1);
        (0..40_000).for_each(|_| _ = sim.spawn("sleeper", |p| p.hold(2.0)));
        sim.run_until(1.0).unwrap();
        let mappings = std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
        assert!(sim.process_count() == 40_000 && mappings < 1000, "{mappings} mappings");
        sim.run().unwrap();
    };
    isolate(program).assert_finished();
}

#[test]
#[cfg_attr(debug_assertions, ignore = "records are larger in a debug build")]
fn a_process_that_has_not_run_takes_at_most_256_bytes() {
    const COUNT: u64 = 1_000_000;
    let program = || {
        let sim = Simulation::new(1);
        let (desk, service) = (sim.resource("desk", 1), sim.stream("service", Exponential::mean(1.0)));
        let customer = move |p: &mut Process| desk.serve(p, service);
        let resident = growth(|| (0..COUNT).for_each(|_| _ = sim.spawn("customer", customer)));
        eprintln!("{} bytes resident for each process that has not run", resident / COUNT);
        assert!(resident <= COUNT * 256);
    };
    isolate(program).assert_finished();
}

#[test]
fn nothing_is_allocated_in_steady_state() {
    let mut sim = clockwork();
    assert!(allocation_counter::measure(|| _ = sim.run_until(200.0).unwrap()).count_total > 0);
    let before = sim.steps();
    // The end of a run call looks for deadlocks, so a long call is compared with a short one.
    let [short, long] = [210.0, 2210.0]
        .map(|time| allocation_counter::measure(|| _ = sim.run_until(time).unwrap()).count_total);
    assert!(sim.steps() - before > 50_000);
    assert!(long <= short, "{long} allocations in a long run, {short} in a short one");
}

#[test]
fn later_simulations_take_their_stacks_from_the_pool() {
    let addresses = || {
        let mut sim = Simulation::new(1);
        let address = |p: &mut Process| {
            p.hold(1.0);
            Ok(std::ptr::from_ref(black_box(&p)).addr())
        };
        let tasks: Vec<_> = (0..64).map(|_| sim.spawn_task("probe", address)).collect();
        sim.run().unwrap();
        tasks.iter().map(Task::take_result).collect::<std::collections::BTreeSet<_>>()
    };
    let program = || {
        let first = addresses();
        let mapped = std::fs::read_to_string("/proc/self/maps").unwrap();
        let is_mapped = |address: &Option<usize>| {
            let bound = |text| usize::from_str_radix(text, 16).ok();
            let mut ranges = mapped.lines().filter_map(|line| line.split(' ').next()?.split_once('-'));
            ranges.any(|(from, to)| (bound(from)..bound(to)).contains(address))
        };
        assert!(first.len() == 64 && first.iter().all(is_mapped));
        assert_eq!(addresses(), first);
    };
    isolate(program).assert_finished();
}

#[test]
fn the_pool_keeps_a_bounded_part_of_a_large_simulation() {
    const POOLED_STACKS: u64 = 4096;
    let program = || {
        let kept = growth(|| {
            let mut sim = Simulation::new(1);
            (0..20_000).for_each(|_| _ = sim.spawn("sleeper", |p| p.hold(1.0)));
            sim.run().unwrap();
        });
        eprintln!("{} KiB resident after 20,000 processes", kept >> 10);
        assert!(kept <= POOLED_STACKS * (8 << 10));
    };
    isolate(program).assert_finished();
}

#[test]
fn the_stacks_of_one_type_of_process_serve_the_next() {
    let program = || {
        let mut sim = Simulation::new(1);
        let mut burst = |spawn: fn(&World) -> ProcessId| {
            (0..5000).for_each(|_| _ = spawn(&sim));
            sim.run_until(sim.now() + 5.0).unwrap();
        };
        // These go deeper than the later ones, which then need no new page on a stack that they reuse.
        burst(|world| world.spawn("first", |p| p.hold(black_box(&[black_box(1.0); 512])[0])));
        let grown = growth(|| {
            burst(|world| world.spawn("second", |p| p.hold(2.0)));
            burst(|world| world.spawn("third", |p| p.hold(3.0)));
        });
        assert!(grown <= SLACK, "{grown} bytes");
    };
    isolate(program).assert_finished();
}

fn check_flat_over_customers(customers: u64, patience: f64) {
    let (mut sim, tellers) = bank(1, patience);
    let length = customers as f64 / 7.2 * 1.01;
    sim.run_until(length / 10.0).unwrap();
    let grown = growth(|| _ = sim.run_until(length).unwrap());
    eprintln!("{grown} bytes more over the last nine tenths of {customers} customers");
    assert!(tellers.waits(&sim).count() >= customers && grown <= SLACK);
}

fn check_flat_over_simulations(count: u64, length: f64) {
    let replicate = |seed| _ = bank(seed, f64::INFINITY).0.run_until(length).unwrap();
    (0..count / 10).for_each(replicate);
    let grown = growth(|| (count / 10..count).for_each(replicate));
    eprintln!("{grown} bytes more over the last nine tenths of {count} simulations");
    assert!(grown <= SLACK);
}

#[test]
fn memory_is_flat_over_customers_who_beat_their_timeouts() {
    isolate(|| check_flat_over_customers(200_000, 1e9)).assert_finished();
}

#[test]
#[cfg_attr(debug_assertions, ignore = "long")]
fn memory_is_flat_over_100_million_customers() {
    isolate(|| check_flat_over_customers(100_000_000, f64::INFINITY)).assert_finished();
}

#[test]
fn memory_is_flat_over_simulations() {
    isolate(|| check_flat_over_simulations(3000, 2.0)).assert_finished();
}

#[test]
#[cfg_attr(debug_assertions, ignore = "long")]
fn memory_is_flat_over_100_000_simulations() {
    isolate(|| check_flat_over_simulations(100_000, 20.0)).assert_finished();
}

#[test]
fn memory_is_flat_over_kills_joins_messages_and_removed_objects() {
    let program = || {
        let mut sim = Simulation::new(1);
        sim.spawn("boss", |p| {
            loop {
                let shelf = p.store::<u8>("shelf");
                let victim = p.spawn("victim", move |p| _ = shelf.get(p));
                p.spawn("mourner", move |p| p.join(victim));
                p.send(victim, [0_u8; 100]);
                p.hold(1.0);
                p.kill(victim).unwrap();
                p.remove(shelf).unwrap();
            }
        });
        sim.run_until(1000.0).unwrap();
        assert!(growth(|| _ = sim.run_until(30_000.0).unwrap()) <= SLACK);
    };
    isolate(program).assert_finished();
}
