//! Builds jsim's `workloads` benchmark and finds its executable.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;

const JSIM_ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const BENCHMARK: &str = "workloads";

/// With jsim's own bench profile, which matches this package's release profile.
pub fn with_lto() -> Result<PathBuf> {
    build(&mut cargo_bench())
}

/// As a dependent crate with cargo's stock release profile would have it.
pub fn without_lto() -> Result<PathBuf> {
    let stock = [("CARGO_PROFILE_BENCH_LTO", "false"), ("CARGO_PROFILE_BENCH_CODEGEN_UNITS", "16")];
    build(cargo_bench().envs(stock).args(["--target-dir", "target/no-lto"]))
}

fn cargo_bench() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(JSIM_ROOT).stderr(Stdio::inherit());
    cargo.args(["bench", "--bench", BENCHMARK, "--no-run", "--message-format=json-render-diagnostics"]);
    cargo
}

fn build(cargo: &mut Command) -> Result<PathBuf> {
    let output = cargo.output().context("cannot start cargo")?;
    ensure!(output.status.success(), "cannot build jsim's `{BENCHMARK}` benchmark");
    Message::parse_stream(output.stdout.as_slice())
        .find_map(|message| match message {
            Ok(Message::CompilerArtifact(artifact)) if artifact.target.name == BENCHMARK => {
                artifact.executable
            }
            _ => None,
        })
        .map(PathBuf::from)
        .with_context(|| format!("cargo named no executable for the `{BENCHMARK}` benchmark"))
}
