//! Finding the processes that wait for each other with no way out.
//!
//! Every process that is blocked while it holds something, or that stands in several queues, is first
//! taken to be stuck. One that could be served without help from the stuck is cleared, and what it
//! holds or stands in is judged again.

use std::collections::{BTreeMap, BTreeSet};

use super::Waiter;
use crate::kernel::{
    Deadlock, ProcessId, World, out_of_line,
    table::{Phase, RecordRef},
};

impl World {
    /// A deadlock that the model is in now, if there is one. Each run call ends with this search,
    /// which takes time in proportion to the processes that wait for a resource or a process while they hold something.
    pub fn deadlock(&self) -> Option<Deadlock> {
        let mut stuck = self.candidates();
        // For each object, the waiters that it cannot serve.
        let mut unserved = BTreeMap::<u32, BTreeSet<Waiter>>::new();
        let mut to_judge: BTreeSet<u32> = stuck
            .values()
            .flat_map(|record| record.registrations())
            .map(|registration| registration.slot())
            .collect();
        let mut waiting_at = BTreeMap::<u32, Vec<ProcessId>>::new();
        let mut held_by = BTreeMap::<ProcessId, Vec<u32>>::new();
        for (&process, record) in &stuck {
            record
                .registrations()
                .for_each(|registration| waiting_at.entry(registration.slot()).or_default().push(process));
        }
        for &slot in &to_judge {
            self.pinned(slot)
                .holders()
                .iter()
                .for_each(|holder| held_by.entry(holder.process).or_default().push(slot));
        }
        while let Some(slot) = to_judge.pop_first() {
            let waiters = self.pinned(slot).stuck(self, &|process| stuck.contains_key(&process));
            unserved.insert(slot, waiters.into_iter().collect());
            for process in &waiting_at[&slot] {
                if let Some(&record) =
                    stuck.get(process).filter(|&&record| self.can_be_served(record, &unserved))
                {
                    stuck.remove(process);
                    to_judge.extend(record.registrations().map(|registration| registration.slot()));
                    to_judge.extend(held_by.get(process).into_iter().flatten());
                }
            }
        }

        stuck.retain(|_, &mut record| self.holds_something(record));
        let mut path = Vec::new();
        let mut visited = BTreeMap::new();
        let mut next = *stuck.keys().next()?;
        while !visited.contains_key(&next) {
            visited.insert(next, path.len());
            let record = stuck[&next];
            path.push(record);
            let blocking = record.registrations().filter(|registration| {
                unserved[&registration.slot()].contains(&self.waiter(record, registration.branch))
            });
            let mut holders = blocking.flat_map(|registration| self.pinned(registration.slot()).holders());
            next = holders.find(|holder| stuck.contains_key(&holder.process))?.process;
        }
        let cycle = self.describe_waits(path[visited[&next]..].iter().copied());
        Some(Deadlock { time: self.now(), cycle, stuck: stuck.into_keys().collect() })
    }

    /// Notes a process that may be blocked while it holds something.
    #[inline(always)]
    pub(in crate::kernel) fn add_deadlock_candidate(&self, record: RecordRef) {
        if !record.is_deadlock_candidate.get() {
            out_of_line(move || {
                record.is_deadlock_candidate.set(true);
                self.deadlock_candidates.with(|deadlock_candidates| deadlock_candidates.push(record));
            });
        }
    }

    fn holds_something(&self, record: RecordRef) -> bool {
        record.owned.get().is_some() || self.has_attachment(record)
    }

    fn candidates(&self) -> BTreeMap<ProcessId, RecordRef> {
        // One that is dropped here is listed again at its next wait.
        let mut deadlock_candidates = self.deadlock_candidates.with(std::mem::take);
        deadlock_candidates.retain(|&record| {
            let may_stick = record.phase.get() == Phase::Pending
                && !record
                    .registrations()
                    .all(|registration| self.pinned(registration.slot()).never_deadlocks());
            record.is_deadlock_candidate.set(may_stick);
            may_stick
        });
        let blocked = deadlock_candidates.iter().filter(|&&record| {
            record.wait_record().is_unconditional()
                && (self.holds_something(record) || record.registrations().nth(1).is_some())
        });
        let candidates = blocked.map(|&record| (self.id_of(record), record)).collect();
        self.deadlock_candidates.with(|later| {
            deadlock_candidates.append(later);
            *later = deadlock_candidates;
        });
        candidates
    }

    fn waiter(&self, record: RecordRef, branch: u32) -> Waiter {
        Waiter { number: record.number.get(), simulation: self.id, slot: record.slot, branch }
    }

    /// Whether some branch of the wait can be served by all of its objects.
    fn can_be_served(&self, record: RecordRef, unserved: &BTreeMap<u32, BTreeSet<Waiter>>) -> bool {
        let registrations: Vec<_> = record.registrations().collect();
        registrations.chunk_by(|a, b| a.branch == b.branch).any(|branch| {
            branch.iter().all(|registration| {
                unserved
                    .get(&registration.slot())
                    .is_some_and(|waiters| !waiters.contains(&self.waiter(record, registration.branch)))
            })
        })
    }
}
