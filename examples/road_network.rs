//! A one-way grid of two crossings, on actions alone: no process, and so no stack.
//!
//! ```text
//!               north            south
//!                 |                |
//!     west --> crossing 0 --> crossing 1 --> east exit
//!                 |                |
//!             south exit       north exit
//! ```
//!
//! Sources put vehicles on roads. A road takes a fixed time and ends at a sink or a traffic light,
//! which lets one vehicle go every two seconds while it is green. Time is in seconds.

use std::collections::VecDeque;

use jsim::prelude::*;

const HEADWAY: f64 = 2.0;
const GREEN: f64 = 30.0;
const CLOSING: f64 = 4.0 * 3600.0;

struct Vehicle {
    entered: f64,
}

#[derive(Clone, Copy)]
enum Place {
    Light(Shared<Light>),
    Sink(Tally),
}

#[derive(Clone, Copy)]
struct Road {
    seconds: f64,
    end: Place,
    vehicles: Level,
}

impl Road {
    fn new(world: &World, name: &'static str, seconds: f64, end: Place) -> Self {
        Self { seconds, end, vehicles: world.level(name, 0.0) }
    }

    fn enter(self, world: &World, vehicle: Vehicle) {
        self.vehicles.add(world, 1.0);
        world.schedule_in(self.seconds, move |world| {
            self.vehicles.add(world, -1.0);
            match self.end {
                Place::Sink(journeys) => journeys.record_since(world, vehicle.entered),
                Place::Light(light) => {
                    light.with(world, |light| light.queue.push_back(vehicle));
                    let_one_go(world, light);
                }
            }
        });
    }
}

/// One approach to a crossing.
struct Light {
    green: bool,
    /// Whether the last vehicle left less than a headway ago.
    busy: bool,
    queue: VecDeque<Vehicle>,
    onward: Stream<Road>,
}

fn let_one_go(world: &World, light: Shared<Light>) {
    let leaving = light.with(world, |light| {
        let vehicle = light.queue.pop_front_if(|_| light.green && !light.busy)?;
        light.busy = true;
        Some((vehicle, light.onward))
    });
    if let Some((vehicle, onward)) = leaving {
        onward.sample(world).enter(world, vehicle);
        world.schedule_in(HEADWAY, move |world| {
            light.with(world, |light| light.busy = false);
            let_one_go(world, light);
        });
    }
}

/// The lights of the main road and the side road, which are green in turn. Most go straight on.
fn crossing(world: &World, name: &'static str, main: Road, side: Road) -> [Shared<Light>; 2] {
    let lights = [(true, main, side), (false, side, main)].map(|(green, straight, turn)| {
        let onward = world.stream(name, Choice::new([(straight, 0.8), (turn, 0.2)]));
        world.shared(name, Light { green, busy: false, queue: VecDeque::new(), onward })
    });
    world.schedule_every(GREEN, GREEN, move |world| {
        for light in lights {
            light.with(world, |light| light.green = !light.green);
            let_one_go(world, light);
        }
    });
    lights
}

fn source(world: &World, gap: Stream, road: Road, entered: Counter) {
    let time = world.now() + gap.sample(world);
    if time < CLOSING {
        world.schedule_at(time, move |world| {
            entered.increment(world);
            road.enter(world, Vehicle { entered: time });
            source(world, gap, road, entered);
        });
    }
}

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let (entered, journeys) = (sim.counter("entered"), sim.tally("journey"));
    let exits = ["east exit", "north exit", "south exit"]
        .map(|name| Road::new(&sim, name, 20.0, Place::Sink(journeys)));
    let second = crossing(&sim, "crossing 1", exits[0], exits[1]);
    let link = Road::new(&sim, "link", 25.0, Place::Light(second[0]));
    let first = crossing(&sim, "crossing 0", link, exits[2]);
    let entries = [("west", 6.0, first[0]), ("north", 10.0, first[1]), ("south", 12.0, second[1])].map(
        |(name, mean_gap, light)| {
            let road = Road::new(&sim, name, 15.0, Place::Light(light));
            source(&sim, sim.stream(name, Exponential::mean(mean_gap)), road, entered);
            road
        },
    );

    println!("hour  entered  driving  at lights   left");
    for hour in 1..=5 {
        sim.run_until(f64::from(hour) * 3600.0)?;
        let driving: f64 =
            entries.iter().chain(&exits).chain([&link]).map(|road| road.vehicles.get(&sim)).sum();
        let waiting: usize =
            first.iter().chain(&second).map(|light| light.read(&sim, |light| light.queue.len())).sum();
        let (entered, left) = (entered.total(&sim), journeys.summary(&sim).count());
        println!("{hour:4} {entered:8} {driving:8} {waiting:10} {left:6}");
        assert_eq!(entered, driving + waiting as f64 + left as f64, "vehicles are conserved");
    }
    let journeys = journeys.summary(&sim);
    assert_eq!(journeys.count() as f64, entered.total(&sim), "the roads have emptied");
    println!("mean journey: {:.1} s", journeys.mean().unwrap_or(f64::NAN));
    Ok(())
}
