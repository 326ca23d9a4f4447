//! `--slurm`: the missing shards as a job array.
//!
//! Only the files say whether a shard is done. Slurm's states and exit codes cannot: a task may be killed
//! after it wrote its file, or cancelled before it began.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::arguments::{Arguments, quoted};
use super::error::{Error, Exit};
use super::flags::Flags;
use super::stdio::print_diagnostic;
use super::values::JobArray;
use super::{sbatch_options, shards};
use crate::experiment::{self, ShardFolder, Study};
use crate::format::{AtomicFile, format_ranges};

/// Slurm's default for `MaxArraySize`, which every index must stay below.
const USUAL_ARRAY_SIZE: u32 = 1001;

pub(super) fn submit(
    study: &Study,
    folder: &Path,
    JobArray { shard_count: count, throttle }: JobArray,
    flags: &Flags,
    arguments: &Arguments,
) -> Result<Exit, Error> {
    let user_options = sbatch_options::filter_options(&flags.cluster.sbatch)?;
    let missing = shards::writer(study, folder, count, arguments)?.missing()?;
    if missing.is_empty() {
        print_diagnostic(format_args!("all {count} shards are there already"));
    } else {
        let cluster = Cluster::new(folder, &user_options)?;
        let mut task = arguments.study.clone();
        task.extend(flags.threads.map(|threads| format!("--threads={threads}")));
        task.push(format!("--out={}", cluster.folder));
        let script = format!("{} --shard=\"$SLURM_ARRAY_TASK_ID/{count}\"", cluster.script(&task));
        let throttle = throttle.map(|limit| format!("%{limit}")).unwrap_or_default();
        let mut options = vec![format!("--array={}{throttle}", format_ranges(&missing))];
        options.extend((!flags.cluster.detach).then(|| "--wait".to_owned()));

        let announce = |job: &Job| {
            print_diagnostic(format_args!("submitted {} of {count} shards as {job}", missing.len()))
        };
        let array = cluster.sbatch(Some("slurm-%A_%a.log"), &options, &script, announce).map_err(|refusal| match refusal {
            Error::Slurm(message) if count > USUAL_ARRAY_SIZE => Error::Slurm(format!(
                "{message}; a cluster takes no more shards than its MaxArraySize, which is {USUAL_ARRAY_SIZE} by default"
            )),
            other => other,
        })?;
        if flags.cluster.detach {
            let merge =
                [&arguments.study[..], &arguments.files, &[format!("--merge={}", cluster.folder)]].concat();
            // `afterany`, so that after a lost task the merge runs and lists it, instead of waiting for ever.
            let mut options = vec![format!("--dependency=afterany:{}", array.id)];
            // sbatch chooses among `--clusters=a,b` anew for each job.
            options.extend(array.cluster.map(|name| format!("--clusters={name}")));
            // The user's `--output` is for the tasks.
            options.extend(cluster.format_output_option("merge.log"));
            let announce = |job: &Job| {
                print_diagnostic(format_args!(
                    "{job} will merge them, and print to {}",
                    folder.join("merge.log").display()
                ))
            };
            cluster.sbatch(None, &options, &cluster.script(&merge), announce)?;
            return Ok(Exit::Success);
        }
    }
    let results =
        ShardFolder::open(folder).and_then(|shards| shards.merge(study)).map_err(|cause| match cause {
            experiment::Error::NoShards(_) | experiment::Error::MissingShards { .. } => Error::Advised {
                cause,
                advice: format!(
                    "The logs in {} may say why. The same command submits only what is missing.",
                    folder.display()
                ),
            },
            other => other.into(),
        })?;
    Ok(flags.output.report(&results, arguments))
}

/// A job that sbatch accepted.
struct Job {
    id: u64,
    /// The cluster that `--clusters` chose. The id is valid only there.
    cluster: Option<String>,
}

impl Job {
    /// Parses the output of `--parsable`, which is `id` or `id;cluster`.
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.split(';').map(str::trim);
        Some(Self { id: fields.next()?.parse().ok()?, cluster: fields.next().map(str::to_owned) })
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "job {}", self.id)?;
        self.cluster.iter().try_for_each(|cluster| write!(f, " on cluster {cluster}"))
    }
}

/// What all jobs of a study share.
struct Cluster<'a> {
    folder: String,
    working_directory: String,
    /// A copy of this program, so that rebuilding it does not reach the tasks that are still queued.
    program: String,
    job_name: String,
    user_options: &'a [OsString],
}

impl<'a> Cluster<'a> {
    fn new(folder: &Path, user_options: &'a [OsString]) -> Result<Self, Error> {
        let text = |path: &Path| {
            path.to_str()
                .map(str::to_owned)
                .ok_or_else(|| Error::Usage(format!("{} is not valid Unicode", path.display())))
        };
        let folder = folder.canonicalize().map_err(experiment::Error::file(folder))?;
        let original = std::env::current_exe().map_err(Error::system("find this program"))?;
        let name = original.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let copy = folder.join(format!("{name}.submitted"));
        AtomicFile::copy(&original, &copy)?;
        let working_directory =
            text(&std::env::current_dir().map_err(Error::system("find the working directory"))?)?;
        Ok(Self {
            folder: text(&folder)?,
            working_directory,
            program: text(&copy)?,
            job_name: name,
            user_options,
        })
    }

    /// Relative paths mean in a job what they meant here, and `exec` lets Slurm's SIGTERM reach the model and not a shell.
    fn script(&self, arguments: &[String]) -> String {
        let command = [std::slice::from_ref(&self.program), arguments].concat();
        format!("cd {} && exec {}", quoted(std::slice::from_ref(&self.working_directory)), quoted(&command))
    }

    /// In a pattern `%%` is a percent sign, but nothing can stand for a backslash.
    fn format_output_option(&self, log: &str) -> Option<String> {
        (!self.folder.contains('\\')).then(|| format!("--output={}/{log}", self.folder.replace('%', "%%")))
    }

    /// Submits a job and gives it, first to `announce`, since sbatch may go on to wait.
    fn sbatch(
        &self,
        default_log: Option<&str>,
        options: &[String],
        script: &str,
        announce: impl FnOnce(&Job),
    ) -> Result<Job, Error> {
        let mut command = Command::new("sbatch");
        command.arg(format!("--job-name={}", self.job_name));
        command.args(default_log.and_then(|log| self.format_output_option(log)));
        // The last of two options counts: the user's come after the defaults and before the essentials.
        command.args(self.user_options).arg("--parsable").args(options).arg(format!("--wrap={script}"));
        // Left over from a job that submits this one, it would outrank what the tasks are given.
        command.env_remove("SLURM_CPUS_PER_TASK");
        // These would make `--detach` wait, and the merge an array.
        command.env_remove("SBATCH_WAIT").env_remove("SBATCH_ARRAY_INX");
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(Error::system("run sbatch"))?;

        // A site's wrapper may print other lines too.
        let mut lines =
            BufReader::new(child.stdout.take().expect("it is piped")).lines().map_while(io::Result::ok);
        let job = lines.find_map(|line| Job::parse(&line));
        job.as_ref().map(announce);
        lines.for_each(drop);
        let status = child.wait().map_err(Error::system("wait for sbatch"))?;
        job.ok_or_else(|| Error::Slurm(format!("sbatch submitted no job ({status})")))
    }
}
