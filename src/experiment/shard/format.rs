//! The shard file: a header, one line for each run, and a checksum. `docs/clusters.md` specifies it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprints, find_mismatch};
use super::partition::Shard;
use super::version::VERSION;
use crate::experiment::design::validation::MAX_REPLICATIONS;
use crate::experiment::results::growth::QueueSamples;
use crate::experiment::results::rows::{Column, ColumnMapping, Columns, MAX_MEASURE, Measured, Outcome};
use crate::experiment::{Design, Error, Pooled, ShardFault, Study};
use crate::format::AtomicFile;

/// Names the running study, where a shard is compared with it and not with another file.
pub(crate) const THIS_RUN: &str = "this run";

/// How every version of the format begins.
const MAGIC: &str = r#"{"jsim_shard":"#;

/// The first line: which study the file belongs to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    jsim_shard: u64,
    pub(super) build: String,
    pub(super) shard: Shard,
    replications: u64,
    pub(super) arguments: Vec<String>,
    pub(super) design: Design,
    /// Empty in version 1.
    #[serde(default)]
    pub(super) fingerprints: Fingerprints,
}

#[derive(Default, Serialize, Deserialize)]
struct RunLine {
    replication: u64,
    scenario: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    new_measures: Vec<Column>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<Option<f64>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    distributions: Vec<(String, Pooled)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    duration: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stop_time: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    queues: Option<QueueSamples>,
}

impl RunLine {
    /// Returns what is wrong with a successful run that should have `column_count` values.
    fn find_fault(&self, column_count: usize) -> Option<String> {
        let replication = self.replication;
        let lengths = self.queues.iter().flat_map(|queues| queues.values().flatten());
        let mut magnitudes = lengths.chain(&self.duration).chain(&self.stop_time);
        if self.values.len() != column_count
            || self.values.iter().flatten().any(|value| value.abs() > MAX_MEASURE)
            || magnitudes.any(|value| !(0.0..=MAX_MEASURE).contains(value))
        {
            return Some(format!("the values of replication {replication} do not fit"));
        }
        self.distributions.iter().find_map(|(name, distribution)| {
            Some(format!(
                "the distribution `{name}` of replication {replication} {}",
                distribution.validate().err()?
            ))
        })
    }
}

/// The last line.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Trailer {
    failed: u64,
    crc32: u32,
}

impl Header {
    /// The header that this program writes for a shard of `study`.
    pub(super) fn new(study: &Study, shard: Shard) -> Result<Self, Error> {
        let Some(replications) = study.get_fixed_replication_count() else {
            return Err(Error::Setting(
                "shards need a fixed number of replications, not a precision or a single replication"
                    .to_owned(),
            ));
        };
        let design = study.design().clone();
        Ok(Self {
            jsim_shard: VERSION,
            build: this_build()?,
            shard,
            replications,
            arguments: Vec::new(),
            design,
            fingerprints: Fingerprints::new(),
        })
    }

    pub(super) fn jobs(&self) -> Range<u64> {
        self.shard.jobs(self.replications * self.design.scenarios.len() as u64)
    }

    /// The scenarios that this shard fingerprints, ascending: its own, and the first, which links it to
    /// every other shard.
    pub(super) fn list_fingerprinted_scenarios(&self) -> Vec<u64> {
        let count = self.design.scenarios.len();
        let own = self.jobs().take(count).map(|job| job % count as u64);
        own.chain([0]).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn is_sound(&self) -> bool {
        let runs = self.replications.checked_mul(self.design.scenarios.len() as u64);
        (1..=MAX_REPLICATIONS).contains(&self.replications)
            && runs.is_some()
            && self.design.check().is_ok()
            && self.fingerprints.keys().all(|&scenario| scenario < self.design.scenarios.len() as u64)
    }

    /// Refuses a header that would give other numbers than `expected`, which belongs to `reference`.
    pub(super) fn agree_with(&self, expected: &Self, reference: &str) -> Result<(), ShardFault> {
        let nothing = || "nothing more".to_owned();
        let (mut ours, mut theirs) = (self.facts(), expected.facts());
        loop {
            match (ours.next(), theirs.next()) {
                (None, None) if self.build == expected.build => {
                    return self.compare_fingerprints(&expected.fingerprints, reference);
                }
                (None, None) => return Err(ShardFault::Build(reference.to_owned())),
                (found, wanted) if found == wanted => {}
                (found, wanted) => {
                    let (found, expected) = (found.unwrap_or_else(nothing), wanted.unwrap_or_else(nothing));
                    return Err(ShardFault::Foreign { found, reference: reference.to_owned(), expected });
                }
            }
        }
    }

    fn compare_fingerprints(&self, expected: &Fingerprints, reference: &str) -> Result<(), ShardFault> {
        find_mismatch(&self.fingerprints, expected).map_or(Ok(()), |scenario| {
            let scenario = self.design.scenarios[scenario as usize].name.clone();
            Err(ShardFault::Inputs { scenario, reference: reference.to_owned() })
        })
    }

    /// All that decides the numbers in a shard, apart from the build, in words.
    fn facts(&self) -> impl Iterator<Item = String> {
        let Design { seed, plan, independent, shuffle_ties, scenarios, .. } = &self.design;
        let either = |flag: bool, yes: &str, no: &str| if flag { yes } else { no }.to_owned();
        let study = [
            format!("seed {seed}"),
            format!("a shard count of {}", self.shard.count),
            format!("{} replications", self.replications),
            format!("warm-up {}", plan.warm_up),
            plan.length.map_or("no length".to_owned(), |length| format!("length {length}")),
            either(plan.drain, "draining", "no draining"),
            either(*independent, "independent random numbers", "common random numbers"),
            either(*shuffle_ties, "shuffled ties", "unshuffled ties"),
            format!("{} scenarios", scenarios.len()),
        ];
        study.into_iter().chain(scenarios.iter().flat_map(|scenario| {
            let name = &scenario.name;
            let parameters = scenario.parameters.iter();
            let parameters =
                parameters.map(move |it| format!("the parameter {}={} in `{name}`", it.name, it.value));
            [format!("the scenario `{name}`")].into_iter().chain(parameters)
        }))
    }
}

/// The length and checksum of the running program.
fn this_build() -> Result<String, Error> {
    let path = std::env::current_exe().map_err(Error::file(Path::new("this program")))?;
    let program = std::fs::read(&path).map_err(Error::file(&path))?;
    Ok(format!("{}-{:08x}", program.len(), crc32fast::hash(&program)))
}

/// Writes a shard as its runs finish.
pub(super) struct Encoder {
    path: PathBuf,
    file: AtomicFile,
    checksum: crc32fast::Hasher,
    columns: Columns,
    /// By scenario.
    mappings: Vec<ColumnMapping>,
    scenarios: u64,
    job: u64,
    failed: u64,
}

impl Encoder {
    pub(super) fn create(path: PathBuf, header: &Header) -> Result<Self, Error> {
        let mut encoder = Self {
            file: AtomicFile::create(&path)?,
            path,
            checksum: crc32fast::Hasher::new(),
            columns: Columns::default(),
            mappings: header.design.scenarios.iter().map(|_| ColumnMapping::default()).collect(),
            scenarios: header.design.scenarios.len() as u64,
            job: header.jobs().start,
            failed: 0,
        };
        encoder.line(header)?;
        Ok(encoder)
    }

    pub(super) fn push(&mut self, outcome: Outcome) -> Result<(), Error> {
        let known = self.columns.list().len();
        let (replication, scenario) = (self.job / self.scenarios, self.job % self.scenarios);
        let line = match outcome {
            Ok(measured) => {
                let mut row = Vec::new();
                self.columns.pack(&measured, &mut self.mappings[scenario as usize], &mut row);
                RunLine {
                    replication,
                    scenario,
                    failure: None,
                    new_measures: self.columns.list()[known..].to_vec(),
                    values: (0..self.columns.list().len())
                        .map(|column| self.columns.read(&row, column))
                        .collect(),
                    distributions: measured.distributions,
                    duration: Some(measured.duration),
                    stop_time: measured.stop_time,
                    queues: measured.queues,
                }
            }
            Err(message) => RunLine { replication, scenario, failure: Some(message), ..RunLine::default() },
        };
        self.failed += u64::from(line.failure.is_some());
        self.job += 1;
        self.line(&line)
    }

    /// Gives the file its name, and says how many runs failed.
    pub(super) fn finish(mut self) -> Result<u64, Error> {
        self.line(&Trailer { failed: self.failed, crc32: self.checksum.clone().finalize() })?;
        self.file.finish()?;
        Ok(self.failed)
    }

    fn line(&mut self, value: &impl Serialize) -> Result<(), Error> {
        let written = serde_json::to_vec(value).map_err(io::Error::from).and_then(|mut line| {
            line.push(b'\n');
            self.checksum.update(&line);
            self.file.write_all(&line)
        });
        written.map_err(Error::file(&self.path))
    }
}

/// A shard file whose checksum holds.
#[derive(Debug)]
pub(super) struct ShardFile {
    pub(super) path: PathBuf,
    pub(super) header: Header,
    pub(super) failed: u64,
}

impl ShardFile {
    /// Reads the file of `shard` to its end, so that nothing damaged is ever interpreted.
    pub(super) fn verify(folder: &Path, shard: Shard) -> Result<Self, Error> {
        let path = folder.join(shard.file_name());
        let mut lines = Lines::open(&path)?;
        let first = lines.first()?;
        let (mut checksum, mut last, mut count) = (crc32fast::Hasher::new(), first.clone(), 0);
        while let Some(line) = lines.next()? {
            checksum.update(&std::mem::replace(&mut last, line));
            count += 1;
        }
        let trailer: Trailer =
            serde_json::from_slice(&last).map_err(|_| lines.fault(ShardFault::Truncated))?;
        if trailer.crc32 != checksum.finalize() {
            return Err(lines.damaged("its checksum does not match"));
        }
        let header: Header = serde_json::from_slice(&first).map_err(|cause| lines.damaged(cause))?;
        if header.shard != shard {
            return Err(lines.damaged(format!("it holds shard {}", header.shard)));
        }
        if !header.is_sound() || count - 1 != header.jobs().end - header.jobs().start {
            return Err(lines.damaged("its header does not fit its runs"));
        }
        Ok(Self { path, header, failed: trailer.failed })
    }

    /// Hands over the outcomes in order.
    pub(super) fn read(&self, mut take: impl FnMut(Outcome)) -> Result<(), Error> {
        let mut lines = Lines::open(&self.path)?;
        lines.first()?;
        let (scenarios, mut columns) = (self.header.design.scenarios.len() as u64, Arc::<Columns>::default());
        for job in self.header.jobs() {
            let line = lines.next()?.ok_or_else(|| lines.fault(ShardFault::Truncated))?;
            let mut run: RunLine = serde_json::from_slice(&line).map_err(|cause| lines.damaged(cause))?;
            if (run.replication, run.scenario) != (job / scenarios, job % scenarios) {
                return Err(lines.damaged("its runs are out of order"));
            }
            if let Some(message) = run.failure {
                take(Err(message));
                continue;
            }
            run.new_measures.drain(..).for_each(|column| Arc::make_mut(&mut columns).push(column));
            if let Some(fault) = run.find_fault(columns.list().len()) {
                return Err(lines.damaged(fault));
            }
            take(Ok(Measured {
                columns: columns.clone(),
                values: run.values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect(),
                distributions: run.distributions,
                // Version 1 has no durations, so its runs get equal weights.
                duration: run.duration.unwrap_or(1.0),
                stop_time: run.stop_time,
                queues: run.queues,
            }));
        }
        Ok(())
    }

    pub(super) fn agree_with(&self, expected: &Header, reference: &str) -> Result<(), Error> {
        self.header
            .agree_with(expected, reference)
            .map_err(|fault| Error::Shard { path: self.path.clone(), fault })
    }
}

struct Lines {
    path: PathBuf,
    reader: BufReader<File>,
}

impl Lines {
    fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self {
            path: path.to_owned(),
            reader: BufReader::new(File::open(path).map_err(Error::file(path))?),
        })
    }

    /// The header line. Its first bytes decide whether to read on.
    fn first(&mut self) -> Result<Vec<u8>, Error> {
        const LONGEST_OPENING: u64 = 40;
        let mut line = Vec::new();
        (&mut self.reader)
            .take(LONGEST_OPENING)
            .read_until(b',', &mut line)
            .map_err(Error::file(&self.path))?;
        let version = str::from_utf8(&line)
            .ok()
            .and_then(|text| text.strip_prefix(MAGIC)?.strip_suffix(',')?.parse().ok());
        match version {
            Some(1..=VERSION) => {}
            Some(other) => return Err(self.fault(ShardFault::Version(other))),
            None if (1..=VERSION)
                .any(|version| format!("{MAGIC}{version}").as_bytes().starts_with(&line)) =>
            {
                return Err(self.fault(ShardFault::Truncated));
            }
            None => return Err(self.damaged("it does not begin as a shard file does")),
        }
        line.extend(self.next()?.unwrap_or_default());
        Ok(line)
    }

    /// The next line that is not empty, ending in a line feed as it did when it was written. A transfer
    /// in text mode or an editor may have changed that.
    fn next(&mut self) -> Result<Option<Vec<u8>>, Error> {
        let mut line = Vec::new();
        while self.reader.read_until(b'\n', &mut line).map_err(Error::file(&self.path))? > 0 {
            while line.pop_if(|byte| matches!(byte, b'\r' | b'\n')).is_some() {}
            if !line.is_empty() {
                line.push(b'\n');
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    fn fault(&self, fault: ShardFault) -> Error {
        Error::Shard { path: self.path.clone(), fault }
    }

    fn damaged(&self, cause: impl ToString) -> Error {
        self.fault(ShardFault::Damaged(cause.to_string()))
    }
}
