//! Samples the length of every queue during a replication, for the [growth test](crate::experiment::results::growth).

use std::collections::BTreeMap;

use crate::experiment::RunPlan;
use crate::experiment::results::growth::{Lengths, QueueSamples, SAMPLE_COUNT, compute_sample_times};
use crate::experiment::results::rows::MAX_MEASURE;
use crate::{Figure, Halt, ObjectId, ObjectInfo, Report, Role, Simulation, World};

/// Only the replications below this number are sampled, so a large study pays almost nothing.
const SAMPLED_REPLICATIONS: u64 = 256;

/// The values in `Primitive::status` that are the length of a queue, or a content that waits to be taken.
const QUEUE_STATUSES: [&str; 4] = ["queue", "level", "blocked puts", "blocked senders"];

/// Collects the queue lengths of one replication.
#[derive(Default)]
pub(crate) struct QueueSampler {
    lengths: BTreeMap<(ObjectId, &'static str), Lengths>,
    sample_count: usize,
}

impl QueueSampler {
    /// Runs `sim` to the end of `plan`, with the history and the result of [`RunPlan::run`].
    pub(crate) fn run(
        &mut self,
        plan: RunPlan,
        sim: &mut Simulation,
        publish: &mut dyn FnMut(&Simulation),
    ) -> crate::Result<Halt> {
        let replication = sim.replication_number();
        // Multiples of the golden ratio fill the unit interval evenly.
        let phase = (0.5 + replication as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        let times = compute_sample_times(plan, phase).filter(|_| replication < SAMPLED_REPLICATIONS);
        plan.run_sampled(sim, times.as_slice().as_flattened(), &mut |sim| self.sample(sim), publish)
    }

    fn sample(&mut self, world: &World) {
        for object in world.objects().iter().filter(|object| can_hold_queue(world, object.id)) {
            for (status, length) in read_lengths(world, object) {
                if length > 0.0 && length <= MAX_MEASURE {
                    self.lengths.entry((object.id, status)).or_default()[self.sample_count] = length;
                }
            }
        }
        self.sample_count += 1;
    }

    /// The samples, or `None` if the replication was not sampled to the end of its window.
    pub(crate) fn finish(self, world: &World, report: &Report) -> Option<QueueSamples> {
        if self.sample_count < SAMPLE_COUNT {
            return None;
        }
        let mut samples = QueueSamples::new();
        for ((id, status), lengths) in self.lengths {
            // Sections are in the order of their ids.
            let index = report.sections.binary_search_by_key(&id, |section| section.object.id);
            let section = index.ok().map(|index| &report.sections[index]);
            // A store or container that nothing is taken from collects output. It is not a queue.
            let throughput = section.and_then(|section| section.figure("throughput"));
            if status == "level" && matches!(throughput, Some(Figure::Value(Some(0.0)))) {
                continue;
            }
            let name = section.map(|it| it.name.clone()).or_else(|| Some(world.object_info(id)?.name));
            if let Some(name) = name {
                let total = samples.entry(format!("{name}.{status}")).or_default();
                total.iter_mut().zip(lengths).for_each(|(total, length)| *total += length);
            }
        }
        Some(samples)
    }
}

/// The value of a `Level` may be a running total, so it does not count as a queue.
fn can_hold_queue(world: &World, id: ObjectId) -> bool {
    world.primitive(id).is_some_and(|object| {
        !matches!(object.metadata().role, Role::Source | Role::Level | Role::Counter | Role::Auxiliary)
    })
}

/// The lengths in the status of `object`, or else the number of its unfinished waits: a user's
/// primitive need not have a status.
fn read_lengths(world: &World, object: &ObjectInfo) -> Vec<(&'static str, f64)> {
    let mut lengths = world.primitive(object.id).map(|primitive| primitive.status()).unwrap_or_default();
    lengths.retain(|(status, _)| QUEUE_STATUSES.contains(status));
    if lengths.is_empty()
        && let Some(section) = world.statistics(object.id)
    {
        let counts = section.readings.iter().filter_map(|reading| match &reading.figure {
            Figure::Tally(ages) if reading.name.ends_with("unfinished") && !reading.name.contains('[') => {
                Some(ages.count() as f64)
            }
            _ => None,
        });
        lengths.push(("queue", counts.sum()));
    }
    lengths
}
