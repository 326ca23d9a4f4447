//! The options, and what they do to an experiment.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser};

use super::inspect::InspectFlags;
use super::output::OutputFlags;
use super::values::{self, JobArray, Share};
use crate::experiment::Precision;

/// The alias keeps clap from reading the list as the values of several occurrences.
type Patterns = Vec<String>;

#[derive(Debug, Parser)]
#[command(about = None, long_about = None, allow_negative_numbers = true, args_override_self = true)]
pub(super) struct Flags {
    /// Threads to use; the results do not depend on it [default: all CPUs]
    #[arg(long, short = 'j', value_name = "N", value_parser = values::count::<usize>)]
    pub(super) threads: Option<usize>,

    /// Say which measures depend on the order of simultaneous events
    #[arg(long, conflicts_with_all = ["shard", "slurm", "merge", "csv", "json", "summary", "html", "shuffle_ties"])]
    pub(super) check_order: bool,

    #[command(flatten)]
    pub(super) study: StudyFlags,

    #[command(flatten)]
    pub(super) output: OutputFlags,

    #[command(flatten)]
    pub(super) inspect: InspectFlags,

    #[command(flatten)]
    pub(super) cluster: ClusterFlags,
}

/// The options that shape the study. Shards store them, and cluster tasks are given them.
#[derive(Debug, Args)]
#[command(next_help_heading = "Study")]
pub(super) struct StudyFlags {
    /// Override a parameter in every scenario, or sweep it; += -= *= /= change each scenario's own value; repeat for a grid
    #[arg(long, value_name = "NAME=V1,V2", value_parser = values::assignment)]
    pub(super) set: Vec<(String, String)>,

    /// Run only these scenarios
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub(super) scenario: Vec<String>,

    /// Compare with this scenario instead of the first
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    pub(super) compare_with: Option<String>,

    /// Replications of each scenario
    #[arg(long, short = 'n', value_name = "N", value_parser = values::count::<u64>)]
    pub(super) replications: Option<u64>,

    /// Replicate until intervals are this narrow: 5%, MEASURE=5% or MEASURE=0.5
    #[arg(long, value_name = "[MEASURE=]WIDTH", value_parser = values::precision)]
    pub(super) precision: Vec<(Option<String>, Precision)>,

    /// Give up on the precision after this many
    #[arg(long, value_name = "N", value_parser = values::count::<u64>)]
    pub(super) max_replications: Option<u64>,

    /// Run one replication, counted from 0, and print the model's messages
    #[arg(long, value_name = "R", value_parser = values::count::<u64>)]
    pub(super) only_replication: Option<u64>,

    /// Seed of the random numbers
    #[arg(long, value_name = "N", value_parser = values::count::<u64>)]
    pub(super) seed: Option<u64>,

    /// Time before measuring begins
    #[arg(long, alias = "warmup", value_name = "TIME", value_parser = values::time)]
    pub(super) warm_up: Option<f64>,

    /// Time to measure for, after the warm-up
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    pub(super) length: Option<f64>,

    /// At the end, stop the sources and run until everyone has left
    #[arg(long)]
    pub(super) drain: bool,

    /// Give each scenario its own random numbers instead of common ones
    #[arg(long)]
    pub(super) independent: bool,

    /// Run simultaneous events in a shuffled order
    #[arg(long)]
    pub(super) shuffle_ties: bool,

    /// Confidence level of the intervals
    #[arg(long, value_name = "LEVEL", value_parser = values::confidence)]
    pub(super) confidence: Option<f64>,

    /// Measures for the table: a name, the part before a dot, a pattern with *, or "all"
    #[arg(long, value_name = "MEASURES", value_parser = values::parse_patterns)]
    pub(super) show: Vec<Patterns>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Shards and clusters", group = ArgGroup::new("sharded").args(["shard", "slurm"]))]
pub(super) struct ClusterFlags {
    /// Run share I (from 0) of N into --out; all/N runs the missing ones in turn and merges
    #[arg(long, value_name = "I/N", requires = "out", value_parser = values::share)]
    pub(super) shard: Option<Share>,

    /// Submit the missing ones of N shards as a Slurm job array, wait, and merge; N%LIMIT runs LIMIT tasks at a time
    #[arg(long, value_name = "N[%LIMIT]", requires = "out", value_parser = values::parse_job_array)]
    pub(super) slurm: Option<JobArray>,

    /// The folder for shards
    #[arg(long, value_name = "DIR", requires = "sharded")]
    pub(super) out: Option<PathBuf>,

    /// With --slurm: return at once, and leave the merge to a dependent job
    #[arg(long, requires = "slurm", conflicts_with = "shard")]
    pub(super) detach: bool,

    /// Report on the shards in a folder as a single run would
    #[arg(long, value_name = "DIR", conflicts_with_all = ["sharded", "out", "detach", "sbatch"])]
    pub(super) merge: Option<PathBuf>,

    /// With --merge: report on shards that another build of the model wrote
    #[arg(long, requires = "merge", conflicts_with = "sharded")]
    pub(super) other_build: bool,

    /// With --slurm: options for sbatch, such as --partition=short --time=30 --mem=2G
    #[arg(last = true, value_name = "SBATCH OPTIONS", requires = "slurm", conflicts_with = "shard")]
    pub(super) sbatch: Vec<OsString>,
}
