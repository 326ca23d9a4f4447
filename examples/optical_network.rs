//! Connection requests on an optical network, with traffic, routing, admission, release and
//! statistics as processing modules.
//!
//! A connection takes one channel on each link of its shortest path, or is lost. The share that is
//! lost is checked against Erlang B on one link, and against the product form on a small network.
//! The clock counts whole microseconds.

use std::collections::VecDeque;

use jsim::{Error, Result, events::*, prelude::*};

const SECOND: u64 = 1_000_000;
const WARM_UP: u64 = 20 * SECOND;
const END: u64 = 10_020 * SECOND;

struct Link {
    ends: [usize; 2],
    channels: u32,
}

/// Requests between two nodes. They last a second on average, so `erlangs` of them come a second.
struct Demand {
    from: usize,
    to: usize,
    erlangs: f64,
}

struct Topology {
    links: Vec<Link>,
    demands: Vec<Demand>,
}

/// The links of a path, one bit each.
#[derive(Clone, Copy, Default)]
struct Path(u64);

impl Path {
    fn links(self) -> impl Iterator<Item = usize> {
        (0..(u64::BITS - self.0.leading_zeros()) as usize).filter(move |link| self.0 >> link & 1 == 1)
    }
}

impl Topology {
    fn shortest_path(&self, demand: &Demand) -> Option<Path> {
        let (mut frontier, mut seen) = (VecDeque::from([(demand.from, Path::default())]), vec![demand.from]);
        while let Some((node, path)) = frontier.pop_front() {
            if node == demand.to {
                return Some(path);
            }
            for (index, link) in self.links.iter().enumerate().filter(|(_, link)| link.ends.contains(&node)) {
                let next = link.ends[usize::from(link.ends[0] == node)];
                if !seen.contains(&next) {
                    seen.push(next);
                    frontier.push_back((next, Path(path.0 | 1 << index)));
                }
            }
        }
        None
    }

    fn paths(&self) -> Result<Vec<Path>> {
        let path = |demand| self.shortest_path(demand).ok_or(Error::model("a demand has no path"));
        self.demands.iter().map(path).collect()
    }
}

struct Network {
    /// The free channels of each link.
    free: Vec<u32>,
    /// For each demand, 1 for a lost request and 0 for another.
    lost: Vec<Tally>,
}

enum Event {
    Request { demand: usize, path: Path },
    Release(Path),
}

struct NoChannel;

impl Context for Network {
    type Event = Event;
    type Options = Topology;
    type Reason = NoChannel;
    type Time = u64;
}

fn microseconds(seconds: f64) -> u64 {
    (seconds * SECOND as f64).round() as u64
}

/// Keeps one request of each demand in the calendar.
struct Traffic(Stream);

impl Traffic {
    fn next_request(&self, cx: &Scope<Network>, demand: usize) {
        let gap = self.0.sample(cx) / cx.options.demands[demand].erlangs;
        cx.enqueue_in(microseconds(gap), Event::Request { demand, path: Path::default() });
    }
}

impl Module<Network> for Traffic {
    fn set_up(&mut self, cx: &mut Scope<Network>) -> Result<()> {
        (0..cx.options.demands.len()).for_each(|demand| self.next_request(cx, demand));
        Ok(())
    }

    fn run(&mut self, cx: &mut Scope<Network>, event: &mut Event) -> Result<()> {
        if let Event::Request { demand, .. } = *event {
            self.next_request(cx, demand);
        }
        Ok(())
    }
}

/// Writes the path into a request, for the modules after it.
struct Routing(Vec<Path>);

impl Module<Network> for Routing {
    fn run(&mut self, _: &mut Scope<Network>, event: &mut Event) -> Result<()> {
        if let Event::Request { demand, path } = event {
            *path = self.0[*demand];
        }
        Ok(())
    }
}

struct Admission {
    duration: Stream,
}

impl Module<Network> for Admission {
    fn run(&mut self, cx: &mut Scope<Network>, event: &mut Event) -> Result<()> {
        let Event::Request { path, .. } = *event else { return Ok(()) };
        if path.links().any(|link| cx.context.free[link] == 0) {
            cx.block(NoChannel);
        } else {
            path.links().for_each(|link| cx.context.free[link] -= 1);
            cx.enqueue_in(microseconds(self.duration.sample(cx)), Event::Release(path));
        }
        Ok(())
    }
}

fn release(cx: &mut Scope<Network>, event: &mut Event) -> Result<()> {
    if let Event::Release(path) = event {
        path.links().for_each(|link| cx.context.free[link] += 1);
    }
    Ok(())
}

fn statistics(cx: &mut Scope<Network>, event: &mut Event) -> Result<()> {
    if let Event::Request { demand, .. } = *event {
        cx.context.lost[demand].record(cx, f64::from(cx.blocked().is_some()));
    }
    Ok(())
}

/// Simulates a network, and holds the blocking of each demand to its `exact` value.
fn simulate(name: &'static str, topology: Topology, exact: &[f64]) -> Result<()> {
    let mut sim = Simulation::new(1);
    sim.set_window(Window::after(WARM_UP as f64))?;
    let label = |demand: &Demand| format!("{} to {}", demand.from, demand.to);
    let lost: Vec<_> = topology.demands.iter().map(|demand| sim.tally(label(demand))).collect();
    let free = topology.links.iter().map(|link| link.channels).collect();
    let routing = Routing(topology.paths()?);
    let network = Pipeline::builder(name, Network { free, lost: lost.clone() }, topology)
        .module(Traffic(sim.stream("gaps", Exponential::mean(1.0))))
        .module(routing)
        .module(Admission { duration: sim.stream("durations", Exponential::mean(1.0)) })
        .module_fn(release)
        .module_fn(statistics)
        .max_time(END)
        .start(&sim)?;
    network.stop(&mut sim)?;

    println!("{name}: {} events, {} beyond the end", network.processed(&sim), network.dropped(&sim));
    for ((demand, lost), exact) in network.options(&sim).demands.iter().zip(lost).zip(exact) {
        let blocking = lost.mean(&sim).ok_or(Error::model("no request came"))?;
        println!("  {}: blocking {blocking:.4}, exact {exact:.4}", label(demand));
        // Losses come in bursts, so this allows four standard errors at four times the binomial variance.
        let tolerance = 8.0 * (exact * (1.0 - exact) / lost.summary(&sim).count() as f64).sqrt();
        assert!((blocking - exact).abs() < tolerance);
    }
    Ok(())
}

fn erlang_b(erlangs: f64, channels: u32) -> f64 {
    (1..=channels).fold(1.0, |lost, channel| erlangs * lost / (f64::from(channel) + erlangs * lost))
}

/// The sum of `erlangs^n / n!`, multiplied over the demands, over all states that fit in `free`.
fn normaliser(demands: &[(f64, Path)], free: &[u32]) -> f64 {
    let [(erlangs, path), others @ ..] = demands else { return 1.0 };
    let most = path.links().map(|link| free[link]).min().unwrap_or(0);
    let (mut weight, mut sum) = (1.0, 0.0);
    for connections in 0..=most {
        sum += weight * normaliser(others, &without(free, *path, connections));
        weight *= erlangs / f64::from(connections + 1);
    }
    sum
}

fn without(free: &[u32], path: Path, connections: u32) -> Vec<u32> {
    let mut free = free.to_vec();
    path.links().for_each(|link| free[link] -= connections);
    free
}

fn product_form(topology: &Topology) -> Result<Vec<f64>> {
    let demands: Vec<_> =
        topology.demands.iter().map(|demand| demand.erlangs).zip(topology.paths()?).collect();
    let channels: Vec<_> = topology.links.iter().map(|link| link.channels).collect();
    let all = normaliser(&demands, &channels);
    Ok(demands
        .iter()
        .map(|&(_, path)| 1.0 - normaliser(&demands, &without(&channels, path, 1)) / all)
        .collect())
}

fn topology(links: &[([usize; 2], u32)], demands: &[(usize, usize, f64)]) -> Topology {
    Topology {
        links: links.iter().map(|&(ends, channels)| Link { ends, channels }).collect(),
        demands: demands.iter().map(|&(from, to, erlangs)| Demand { from, to, erlangs }).collect(),
    }
}

fn main() -> Result<()> {
    simulate("one link", topology(&[([0, 1], 10)], &[(0, 1, 8.0)]), &[erlang_b(8.0, 10)])?;

    let links = [([0, 1], 6), ([1, 2], 8), ([2, 3], 5), ([3, 4], 4), ([4, 0], 4)];
    let ring = topology(&links, &[(0, 1, 2.0), (0, 2, 3.0), (1, 3, 3.0), (2, 4, 2.0), (3, 0, 2.0)]);
    let exact = product_form(&ring)?;
    simulate("ring of five", ring, &exact)
}
