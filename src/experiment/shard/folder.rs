//! Merging a folder of shards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::format::{Header, ShardFile, THIS_RUN};
use super::partition::Shard;
use crate::experiment::{Design, Error, Results, Study};

/// A folder that holds the shards of one study.
#[derive(Debug)]
pub struct ShardFolder {
    folder: PathBuf,
    shards: Vec<Shard>,
    /// The file that the others must agree with.
    first: ShardFile,
}

impl ShardFolder {
    /// Opens a folder and reads which study its first shard belongs to.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref().to_owned();
        let shards = list_shards(&folder)?;
        let first = *shards.first().ok_or_else(|| Error::NoShards(folder.clone()))?;
        Ok(Self { first: ShardFile::verify(&folder, first)?, folder, shards })
    }

    /// The study as the shards describe it.
    pub fn design(&self) -> &Design {
        &self.first.header.design
    }

    /// What the writer stored with [`with_arguments`](crate::experiment::ShardWriter::with_arguments).
    pub fn arguments(&self) -> &[String] {
        &self.first.header.arguments
    }

    /// The results that a single run of `study` gives, to the bit.
    ///
    /// # Errors
    /// If a shard is missing or damaged, or comes from another study or another build of this program,
    /// if the model's inputs changed between two shards, or if a pattern of `show` matches no measure.
    pub fn merge(&self, study: &Study) -> Result<Results, Error> {
        let expected = Header::new(study, self.first.header.shard)?;
        let results =
            self.merge_with(expected.design.clone(), |file| file.agree_with(&expected, THIS_RUN))?;
        study.check_names(&results)?;
        Ok(results)
    }

    /// The results of the study that the shards describe. This needs no model, so any program can read them.
    ///
    /// # Errors
    /// If a shard is missing or damaged, or the shards come from different studies, builds or inputs.
    pub fn merge_as_stored(&self) -> Result<Results, Error> {
        self.merge_with(self.design().clone(), |_| Ok(()))
    }

    fn merge_with(
        &self,
        design: Design,
        check: impl Fn(&ShardFile) -> Result<(), Error>,
    ) -> Result<Results, Error> {
        let (first, reference) = (&self.first.header, self.first.path.display().to_string());
        let sound = |shard: Shard| {
            let file = ShardFile::verify(&self.folder, shard)?;
            file.agree_with(first, &reference).map(|()| file)
        };
        // Refuse before the long part, and name an odd file before blaming them all.
        let mut fingerprints = BTreeMap::new();
        for &shard in &self.shards {
            let file = sound(shard)?;
            // Two shards can share a scenario that the first one lacks.
            for (&scenario, &checksum) in &file.header.fingerprints {
                let (expected, source) = *fingerprints.entry(scenario).or_insert((checksum, shard));
                if checksum != expected {
                    let source = ShardFile::verify(&self.folder, source)?;
                    file.agree_with(&source.header, &source.path.display().to_string())?;
                }
            }
        }
        check(&self.first)?;
        let count = first.shard.count;
        let missing: Vec<u32> = (0..count)
            .filter(|index| self.shards.binary_search_by_key(index, |it| it.index).is_err())
            .collect();
        if !missing.is_empty() {
            return Err(Error::MissingShards { folder: self.folder.clone(), missing, count });
        }
        let mut results = Results::new(design, 0);
        for &shard in &self.shards {
            sound(shard)?.read(|outcome| _ = results.push(outcome))?;
        }
        Ok(results)
    }
}

/// The shards that have a file in `folder`, in order.
pub(super) fn list_shards(folder: &Path) -> Result<Vec<Shard>, Error> {
    let mut shards = Vec::new();
    for entry in folder.read_dir().map_err(Error::file(folder))? {
        shards
            .extend(entry.map_err(Error::file(folder))?.file_name().to_str().and_then(Shard::from_file_name));
    }
    shards.sort_by_key(|shard| (shard.count, shard.index));
    Ok(shards)
}
