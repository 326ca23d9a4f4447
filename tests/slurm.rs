//! What `--slurm` passes to a mock of sbatch. `.ci/slurm` uses a real cluster, but only a single one.

mod study;

use study::process::{Desk, Ran, has, tests};

tests! {
    #[cfg(unix)] quiet_is_removed_in_every_spelling,
    #[cfg(unix)] the_merge_runs_on_the_cluster_of_the_array,
    #[cfg(unix)] the_array_takes_a_throttle,
    #[cfg(unix)] reserved_options_are_refused_in_every_spelling,
    #[cfg(unix)] tasks_receive_relative_assignments,
}

/// Appends the options of each call to `calls` as one line, and runs the job at once. As sbatch does, it prints
/// no id with `--quiet`, and names the cluster with `--clusters`: the last of the list.
const MOCK_SBATCH: &str = r#"#!/bin/sh
for word; do
    case $word in
        --wrap=*) script=${word#*=}; continue;;
        --array=*) tasks="0 1";;
        --qu* | -Q* | -HQ*) quiet=1;;
        --clusters=*) cluster=";${word##*[=,]}";;
    esac
    printf '%s ' "$word" >> calls
done
echo >> calls
[ -n "$quiet" ] || echo "77$cluster"
for task in ${tasks:-0}; do SLURM_ARRAY_TASK_ID=$task sh -c "$script" > job.log 2>&1; done
"#;

/// Runs the model with the mock, and returns the calls of sbatch too.
fn submit_study(line: &str) -> (Ran, Vec<String>) {
    let desk = Desk::new();
    desk.write("sbatch.txt", MOCK_SBATCH);
    desk.write("calls", "");
    assert!(desk.command_of("install", "sbatch.txt sbatch").status().unwrap().success());
    let path = format!("{}:{}", desk.path("").display(), std::env::var("PATH").unwrap());
    let output =
        desk.command_of(&desk.program, &format!("-n 2 --out shards {line}")).env("PATH", path).output();
    (output.unwrap().into(), desk.read("calls").lines().map(str::to_owned).collect())
}

fn quiet_is_removed_in_every_spelling() {
    let expected = Desk::new().ok("-n 2");
    for (options, remaining) in [
        ("--quiet --qos=Q", " --qos=Q "),
        ("--qui -JQ", " -JQ "),
        ("-Q --wait-all-nodes=1", " --wait-all-nodes=1 "),
        ("-HQpQueue", " -HpQueue "),
    ] {
        let (result, calls) = submit_study(&format!("--slurm 2 -- {options}"));
        assert_eq!((result.code, &result.out), (Some(0), &expected), "{}", result.err);
        has(&result.err, &["submitted 2 of 2 shards as job 77"]);
        has(&calls[0], &[remaining]);
    }
}

fn the_merge_runs_on_the_cluster_of_the_array() {
    let (result, calls) = submit_study("--slurm 2 --detach -- --clusters=a,b --output=task.log");
    has(&result.err, &["as job 77 on cluster b"]);
    let find_last_option = |prefix| calls[1].split(' ').rfind(|word| word.starts_with(prefix)).unwrap();
    assert_eq!(find_last_option("--clusters"), "--clusters=b");
    assert_eq!(find_last_option("--dependency"), "--dependency=afterany:77");
    assert!(find_last_option("--output").ends_with("/merge.log"), "{}", calls[1]);
}

fn the_array_takes_a_throttle() {
    let (result, calls) = submit_study("--slurm 2%1");
    assert_eq!(result.code, Some(0), "{}", result.err);
    has(&calls[0], &[" --array=0-1%1 "]);
    for (value, cause) in [("2%0", "at least 1"), ("2%", "limit after %"), ("10,100", "could be a list")] {
        let (result, calls) = submit_study(&format!("--slurm {value}"));
        assert_eq!((result.code, calls.len()), (Some(2), 0));
        has(&result.err, &[cause]);
    }
}

fn reserved_options_are_refused_in_every_spelling() {
    for (option, cause) in [
        ("--array=%10", "--slurm 100%10"),
        ("--arr=0-3", "--slurm 100%10"),
        ("-Ha0-3", "--slurm 100%10"),
        ("-HW", "sets that itself"),
        ("--wra=true", "sets that itself"),
    ] {
        let (result, calls) = submit_study(&format!("--slurm 2 -- {option}"));
        assert_eq!((result.code, calls.len()), (Some(2), 0));
        has(&result.err, &[option, cause]);
    }
}

fn tasks_receive_relative_assignments() {
    let options = "--set 'tellers*=1,2' --set service-=0.5";
    let (result, _) = submit_study(&format!("{options} --slurm 2"));
    assert_eq!(result.out, Desk::new().ok(&format!("-n 2 {options}")));
    has(&result.out, &["one more, tellers=6"]);
}
