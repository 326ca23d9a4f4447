//! Running shards into a folder.

use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::fingerprint::compute_fingerprints;
use super::folder::list_shards;
use super::format::{Encoder, Header, ShardFile, THIS_RUN};
use super::partition::Shard;
use crate::experiment::run::scheduler::Ended;
use crate::experiment::{Error, Monitor, ShardFault, Study};

/// Runs the shards of a study into a folder. Any number of processes can do so at once.
#[derive(Debug)]
pub struct ShardWriter<'a> {
    study: &'a Study,
    folder: PathBuf,
    header: Header,
    /// A sound file that was in the folder at the start.
    reference: Option<ShardFile>,
}

/// A shard whose file is in the folder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The file.
    pub path: PathBuf,
    /// Whether it was there already, so that nothing ran.
    pub skipped: bool,
    /// How many of its runs failed.
    pub failed: u64,
}

impl<'a> ShardWriter<'a> {
    /// Prepares to write `count` shards, making the folder if need be.
    ///
    /// # Errors
    /// If the study has no fixed number of replications, or the folder holds another study.
    pub fn new(study: &'a Study, folder: impl AsRef<Path>, count: u32) -> Result<Self, Error> {
        let folder = folder.as_ref().to_owned();
        let mut writer =
            Self { study, header: Header::new(study, Shard::new(0, count)?)?, folder, reference: None };
        std::fs::create_dir_all(&writer.folder).map_err(Error::file(&writer.folder))?;
        // One sound file tells whose folder this is. Thousands of tasks must not each read them all.
        writer.reference = list_shards(&writer.folder)?
            .into_iter()
            .find_map(|shard| writer.existing(shard).transpose())
            .transpose()?;
        Ok(writer)
    }

    /// Stores in each shard the caller's own record of how it set the study up.
    /// [`ShardFolder::arguments`](crate::experiment::ShardFolder::arguments) returns it.
    #[must_use]
    pub fn with_arguments(mut self, arguments: Vec<String>) -> Self {
        self.header.arguments = arguments;
        self
    }

    /// The indices of the shards that have no sound file yet.
    ///
    /// # Errors
    /// If the folder holds shards from other inputs. To find out, this runs replication 0 of the scenarios
    /// of one of them.
    pub fn missing(&self) -> Result<Vec<u32>, Error> {
        if let Some(reference) = &self.reference {
            let scenarios: Vec<_> = reference.header.fingerprints.keys().copied().collect();
            let fingerprints = compute_fingerprints(self.study, &scenarios, &())?;
            let mut header = self.header.clone();
            header.fingerprints = fingerprints;
            reference.agree_with(&header, THIS_RUN)?;
        }
        let mut done = vec![false; self.header.shard.count as usize];
        for shard in list_shards(&self.folder)? {
            if self.existing(shard)?.is_some() {
                done[shard.index as usize] = true;
            }
        }
        Ok((0..self.header.shard.count).filter(|&index| !done[index as usize]).collect())
    }

    /// Runs a shard and writes its file, unless a sound one is there. A damaged file is replaced; one from
    /// another study or from other inputs never is. Either way it first runs replication 0 of the shard's
    /// scenarios, as a fingerprint of the inputs.
    pub fn run(&self, index: u32, monitor: &dyn Monitor) -> Result<Written, Error> {
        let shard = Shard::new(index, self.header.shard.count)?;
        let (path, mut header) = (self.folder.join(shard.file_name()), self.header.clone());
        header.shard = shard;
        header.fingerprints =
            compute_fingerprints(self.study, &header.list_fingerprinted_scenarios(), monitor)?;
        let existing = self.existing(shard)?;
        existing.iter().chain(&self.reference).try_for_each(|file| file.agree_with(&header, THIS_RUN))?;
        if let Some(file) = existing {
            return Ok(Written { path: file.path, skipped: true, failed: file.failed });
        }
        let mut encoder = Encoder::create(path.clone(), &header)?;
        match self
            .study
            .run_jobs(header.jobs(), monitor, |outcome| encoder.push(outcome).map(ControlFlow::Continue))?
        {
            Ended::Interrupted => Err(Error::Interrupted),
            Ended::Normally => {
                // Another study may have taken the name in the meantime.
                self.existing(shard)?;
                Ok(Written { path, skipped: false, failed: encoder.finish()? })
            }
        }
    }

    fn existing(&self, shard: Shard) -> Result<Option<ShardFile>, Error> {
        match ShardFile::verify(&self.folder, shard) {
            Ok(file) => file.agree_with(&self.header, THIS_RUN).map(|()| Some(file)),
            Err(Error::Shard { fault: ShardFault::Truncated | ShardFault::Damaged(_), .. }) => Ok(None),
            Err(Error::File { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(other) => Err(other),
        }
    }
}
