//! The arrival process and the options of a source, and its start.

use std::rc::Rc;

use rand_distr::Distribution;

use super::{
    handle::Source,
    object::SourceObject,
    registry::{SourceRegistry, TableEnd},
};
use crate::{
    kernel::{Entity, Error, Name, Process, Result, World, fail, non_negative, or_fail},
    random::{Exponential, RateTable, Seed},
};

const ENTITY_FAMILY: u64 = 1;
const INTERARRIVAL_FAMILY: u64 = 2;
const FACTOR_FAMILY: u64 = 3;

/// A source without a `limit` fails after this many arrivals at one instant, each of which takes a stack.
const MAX_SIMULTANEOUS_RANDOM_ARRIVALS: u32 = 10_000;
/// The same for computed gaps, which may spell out a batch.
const MAX_SIMULTANEOUS_COMPUTED_ARRIVALS: u32 = 100_000;

/// Gives the arrival that follows one at the given time.
type NextArrival = Box<dyn FnMut(&World, f64) -> Option<f64>>;
type Factor = Box<dyn FnOnce(&World, Name) -> f64>;
type CreateArrivals = Box<dyn FnOnce(&World, Name, f64, f64) -> NextArrival>;

/// A [`Source`] that has not been started.
#[must_use = "a source does nothing until `start` is called"]
pub struct SourceBuilder {
    name: Name,
    /// Takes the name, the start and the factor.
    create_arrivals: CreateArrivals,
    factor: Option<Factor>,
    from: Option<f64>,
    until: f64,
    limit: u64,
    first_at_start: bool,
    max_simultaneous: u32,
    /// The end of a rate table that does not repeat, and the arrivals expected by then.
    table_end: Option<(f64, f64)>,
}

impl Source {
    /// Arrivals with independent interarrival times. The processes get the source's name.
    #[doc(alias = "interarrival_times")]
    pub fn gaps(name: impl Into<Name>, gap: impl Distribution<f64> + 'static) -> SourceBuilder {
        SourceBuilder::new(name.into(), |world, name, _, factor| {
            let gaps = world.stream_in_family(INTERARRIVAL_FAMILY, name, gap);
            accumulate_interarrival_times(factor, move |world| gaps.sample_in_sequence(world))
        })
    }

    /// Arrivals whose gaps `gap` gives: at the start, and at each arrival. An infinite gap is the end.
    #[doc(alias = "interarrival_times_from")]
    pub fn gaps_from(name: impl Into<Name>, gap: impl FnMut(&World) -> f64 + 'static) -> SourceBuilder {
        let builder =
            SourceBuilder::new(name.into(), |_, _, _, factor| accumulate_interarrival_times(factor, gap));
        SourceBuilder { max_simultaneous: MAX_SIMULTANEOUS_COMPUTED_ARRIVALS, ..builder }
    }

    /// A non-homogeneous Poisson process, by inversion. The table's times are the simulation's.
    pub fn poisson(name: impl Into<Name>, rates: RateTable) -> SourceBuilder {
        let table_end = rates.get_implicit_end().map(|time| (time, rates.cumulative(time)));
        let builder = SourceBuilder::new(name.into(), |world, name, start, factor| {
            let gaps = world.stream_in_family(INTERARRIVAL_FAMILY, name, Exponential::mean(1.0));
            let mut expected = rates.cumulative(start);
            Box::new(move |world, last| {
                let increment = gaps.sample_in_sequence(world) / factor;
                expected += increment;
                // Rounding may put the inverse just before the last arrival.
                let time = expected.is_finite().then(|| rates.time_of(expected))??.max(last);
                if !world.is_well_ahead(time) && rates.rate_at(time) > 0.0 {
                    world.sample_rounding_error(time, increment / rates.rate_at(time));
                }
                Some(time)
            })
        });
        SourceBuilder { table_end, ..builder }
    }
}

fn accumulate_interarrival_times(factor: f64, mut gap: impl FnMut(&World) -> f64 + 'static) -> NextArrival {
    Box::new(move |world, last| match gap(world) {
        gap if gap >= 0.0 => {
            let time = last + gap / factor;
            if !world.is_well_ahead(time) {
                world.sample_rounding_error(time, gap / factor);
            }
            Some(time)
        }
        gap => fail(Error::invalid("an interarrival time", "zero or more", gap)),
    })
}

impl SourceBuilder {
    fn new(
        name: Name,
        create_arrivals: impl FnOnce(&World, Name, f64, f64) -> NextArrival + 'static,
    ) -> Self {
        let create_arrivals = Box::new(create_arrivals);
        Self {
            name,
            create_arrivals,
            factor: None,
            from: None,
            until: f64::INFINITY,
            limit: u64::MAX,
            first_at_start: false,
            max_simultaneous: MAX_SIMULTANEOUS_RANDOM_ARRIVALS,
            table_end: None,
        }
    }

    /// Starts at `time` instead of now. The first arrival comes one gap later.
    pub fn from(self, time: f64) -> Self {
        Self { from: Some(time), ..self }
    }

    /// Lets no arrival come at or after `time`.
    pub fn until(self, time: f64) -> Self {
        Self { until: time, ..self }
    }

    /// Ends after `count` arrivals.
    pub fn limit(self, count: u64) -> Self {
        Self { limit: count, ..self }
    }

    /// Lets the first arrival come at the start itself.
    pub fn first_at_start(self) -> Self {
        Self { first_at_start: true, ..self }
    }

    /// Multiplies the rate by one draw of `factor` per replication: a busy or a quiet day.
    pub fn factor(self, factor: impl Distribution<f64> + 'static) -> Self {
        let draw = |world: &World, name: Name| sample_factor(world, &name, factor);
        Self { factor: Some(Box::new(draw)), ..self }
    }

    /// Starts the source. Each arrival runs a clone of `body`, made when its process starts.
    ///
    /// # Panics
    /// If the start is in the past, the end is not a number, or the factor is negative.
    #[track_caller]
    pub fn start(self, world: &World, body: impl FnOnce(&mut Process) + Clone + 'static) -> Source {
        self.start_fallible(world, move |p| {
            body(p);
            Ok(())
        })
    }

    /// As [`start`](Self::start), for a body that may return an error.
    #[track_caller]
    pub fn start_fallible(
        self,
        world: &World,
        body: impl FnOnce(&mut Process) -> Result<()> + Clone + 'static,
    ) -> Source {
        let Self { name, until, limit, max_simultaneous, .. } = self;
        let start = or_fail(world.future_time(self.from.unwrap_or(world.now())));
        if until.is_nan() {
            fail(Error::invalid("the end of a source", "a number", until));
        }
        let factor = self.factor.map_or(1.0, |draw| draw(world, name.clone()));
        let factor = or_fail(non_negative("the factor of a source", factor));
        let source = Seed::next(world, ENTITY_FAMILY, &name).fingerprint();
        let group = world.add_source_group(name.clone());
        let key = world.add(name.clone(), |_| SourceObject { group, ..SourceObject::default() });
        let sources = world.singleton::<SourceRegistry>();
        world.object(sources).all.borrow_mut().push(key);
        // A limit far above the table's arrivals is a safeguard, and does not say that they end.
        if let Some((time, _)) =
            self.table_end.filter(|&(_, expected_count)| limit as f64 > 2.0 * expected_count + 100.0)
        {
            world.object(sources).table_ends.borrow_mut().push(TableEnd {
                name: name.clone(),
                time,
                start,
                until,
            });
        }
        let is_open = move |world: &World, time: f64| {
            time < until && world.object(sources).end.get().is_none_or(|end| time < end)
        };

        let body = Rc::new(body);
        let mut next_arrival = (self.create_arrivals)(world, name.clone(), start, factor);
        let first = if self.first_at_start { Some(start) } else { next_arrival(world, start) };
        if let Some(first) = first.filter(|&time| limit > 0 && is_open(world, time)) {
            let action = world.schedule_repeating(first, move |world| {
                let object = world.try_object(key)?;
                let ordinal = object.spawned.replace(object.spawned.get() + 1);
                object.counted.set(object.counted.get() + u64::from(world.counts(world.now())));
                world.spawn_entity(name.clone(), Entity { source, ordinal }, (key, group), body.clone());
                if ordinal + 1 == limit {
                    world.close_source_group(group, world.now(), true);
                    return None;
                }
                let next = next_arrival(world, world.now());
                let Some(time) = next.filter(|&time| is_open(world, time)) else {
                    // One that `stop_sources_at` cuts off would have gone on.
                    let end = next.filter(|time| time.is_finite()).map_or(world.now(), |_| until);
                    world.close_source_group(group, end, false);
                    return None;
                };
                if time == world.now() && limit == u64::MAX {
                    object.count_simultaneous_arrival(world, &name, max_simultaneous);
                }
                Some(time)
            });
            world.object(key).action.set(Some(action));
        }
        Source::from_key(key)
    }
}

fn sample_factor(world: &World, name: &str, factor: impl Distribution<f64>) -> f64 {
    factor.sample(&mut Seed::next(world, FACTOR_FAMILY, name).generator())
}
