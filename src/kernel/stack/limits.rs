//! Identifies the Linux limit that made the allocation of stacks fail.

#![allow(unsafe_code)]

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
};

/// A failed call may have needed this many more mappings.
const MAPPING_MARGIN: u64 = 2;

#[derive(Debug, thiserror::Error)]
pub(super) enum SystemLimit {
    #[error("the address space is limited to {0} KiB; raise `ulimit -v`")]
    AddressSpace(u64),
    #[error("the data size is limited to {0} KiB; raise `ulimit -d`")]
    DataSize(u64),
    #[error(
        "the program is limited to {0} memory mappings, and without guard markers (Linux 6.13) each \
         stack takes two; raise vm.max_map_count"
    )]
    MappingCount(u64),
    #[error(
        "vm.overcommit_memory is 2, which limits committed memory to {0} KiB; raise vm.overcommit_ratio \
         or allow overcommit"
    )]
    CommittedMemory(u64),
}

/// Finds the limit that refused `requested_bytes` of new mappings.
pub(super) fn find_exceeded_limit(requested_bytes: usize) -> Option<SystemLimit> {
    let get_limit = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the pointer is to a local of the right type.
        unsafe { libc::getrlimit(resource, &mut limit) };
        #[allow(clippy::useless_conversion, reason = "the type has 32 bits on some targets")]
        (limit.rlim_cur != libc::RLIM_INFINITY).then(|| u64::from(limit.rlim_cur) >> 10)
    };
    let get_usage = |field| read_number("/proc/self/status", field);
    let commit_limit = read_number("/proc/sys/vm/overcommit_memory", "")
        .filter(|&mode| mode == 2)
        .and_then(|_| read_number("/proc/meminfo", "CommitLimit:"));
    let quotas = [
        Quota::new(get_limit(libc::RLIMIT_AS), get_usage("VmSize:"), SystemLimit::AddressSpace),
        Quota::new(get_limit(libc::RLIMIT_DATA), get_usage("VmData:"), SystemLimit::DataSize),
        Quota::new(commit_limit, read_number("/proc/meminfo", "Committed_AS:"), SystemLimit::CommittedMemory),
    ];
    select_limit(quotas, requested_bytes as u64 >> 10, find_exceeded_mapping_limit)
}

/// A limit on memory that is set, and the KiB that remain under it.
struct Quota {
    limit: SystemLimit,
    available_kib: u64,
}

impl Quota {
    fn new(limit_kib: Option<u64>, used_kib: Option<u64>, variant: fn(u64) -> SystemLimit) -> Option<Self> {
        limit_kib.map(|limit_kib| Self {
            limit: variant(limit_kib),
            available_kib: limit_kib.saturating_sub(used_kib.unwrap_or(0)),
        })
    }
}

/// Other threads may have freed memory since the failure, so the tightest quota is the fallback.
fn select_limit(
    quotas: [Option<Quota>; 3],
    requested_kib: u64,
    find_mapping_limit: impl FnOnce() -> Option<SystemLimit>,
) -> Option<SystemLimit> {
    match quotas.into_iter().flatten().min_by_key(|quota| quota.available_kib) {
        Some(quota) if quota.available_kib < requested_kib => Some(quota.limit),
        tightest => find_mapping_limit().or(tightest.map(|quota| quota.limit)),
    }
}

fn find_exceeded_mapping_limit() -> Option<SystemLimit> {
    let limit = read_number("/proc/sys/vm/max_map_count", "")?;
    let mapping_count =
        BufReader::new(File::open("/proc/self/maps").ok()?).split(b'\n').map_while(Result::ok).count();
    (mapping_count as u64 + MAPPING_MARGIN >= limit).then_some(SystemLimit::MappingCount(limit))
}

/// Reads the number that follows `prefix` at the start of a line.
fn read_number(path: &str, prefix: &str) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.strip_prefix(prefix))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Selects among an address space with 5,000 KiB available and a commit limit of 8,000 KiB.
    fn select(committed_kib: u64, mapping_limit: Option<u64>) -> String {
        let quotas = [
            Quota::new(Some(9000), Some(4000), SystemLimit::AddressSpace),
            Quota::new(None, Some(4000), SystemLimit::DataSize),
            Quota::new(Some(8000), Some(committed_kib), SystemLimit::CommittedMemory),
        ];
        select_limit(quotas, 1000, || mapping_limit.map(SystemLimit::MappingCount)).unwrap().to_string()
    }

    #[test]
    fn an_exceeded_limit_precedes_one_that_is_only_set() {
        assert!(
            select(7500, None).contains("vm.overcommit_memory is 2, which limits committed memory to 8000")
        );
        assert!(select(100, Some(65_530)).contains("65530 memory mappings"));
        assert!(select(100, None).contains("9000 KiB; raise `ulimit -v`"));
    }

    #[test]
    fn the_commit_figures_are_readable() {
        assert!(read_number("/proc/meminfo", "CommitLimit:") > Some(0));
        assert!(read_number("/proc/meminfo", "Committed_AS:").is_some());
    }
}
