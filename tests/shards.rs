//! Shards, merging and Slurm submission, in subprocesses. `.ci/slurm` uses a real cluster.

mod study;

use std::path::Path;

use jsim::experiment::{Error, Pooled, Results, ShardFault, ShardFolder, ShardWriter};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use study::model::shop;
use study::process::{Desk, has, tests};

tests! {
    merging_gives_the_bytes_of_a_single_run,
    pooled_distributions_merge_to_the_bit,
    failures_survive_merging,
    only_missing_or_damaged_shards_run_again,
    doubled_tasks_count_once,
    missing_shards_are_listed,
    truncated_and_damaged_shards_are_refused,
    shards_of_another_study_are_refused,
    shards_of_another_build_are_refused,
    report_options_apply_to_both_kinds_of_merge,
    wrong_commands_are_refused,
    version_1_can_still_be_read,
    version_2_can_be_read,
    sketches_are_validated_on_load,
    line_ends_do_not_matter,
    fuzz_no_damage_goes_unnoticed,
    fuzz_no_content_crashes_the_reader,
    #[cfg(unix)] a_killed_task_leaves_no_shard,
    #[cfg(unix)] slurm_gets_the_missing_shards_and_the_words_unchanged,
    #[cfg(unix)] slurm_can_leave_the_merge_to_a_job,
    #[cfg(unix)] a_refusal_by_sbatch_is_reported,
}

const FILES: &str = "--csv out.csv --json out.json --summary table.csv";

/// All that a command reports.
fn report(desk: &Desk, line: &str) -> [String; 4] {
    let table = desk.ok(&format!("{FILES} {line}"));
    let [csv, json, summary] = ["out.csv", "out.json", "table.csv"].map(|name| {
        let text = desk.read(name);
        std::fs::remove_file(desk.path(name)).unwrap();
        text
    });
    [table, csv, json, summary]
}

fn merging_gives_the_bytes_of_a_single_run() {
    let desk = Desk::new();
    let study = "-n 3 --seed 5 --set service=1,1.25 --confidence 90% --show all";
    let single = report(&desk, study);
    // 13 shards for 12 runs leave one empty.
    for count in [1, 2, 5, 13] {
        for index in (0..count).rev() {
            desk.ok(&format!("{study} --shard {index}/{count} --out {count} --threads {}", index % 3 + 1));
        }
        assert_eq!(report(&desk, &format!("--merge {count}")), single);
        assert_eq!(report(&desk, &format!("--merge {count} {study}")), single);
    }
}

fn pooled_distributions_merge_to_the_bit() {
    let (desk, study) = (Desk::new(), shop().replications(7).study().unwrap());
    let writer = ShardWriter::new(&study, desk.path("d"), 3).unwrap();
    (0..3).for_each(|index| _ = writer.run(index, &()).unwrap());
    let pools = |results: Results| serde_json::to_value(results.distributions("one more").unwrap()).unwrap();
    let merged = pools(ShardFolder::open(desk.path("d")).unwrap().merge(&study).unwrap());
    assert!(merged.as_array().unwrap().len() >= 3, "{merged}");
    assert_eq!(merged, pools(study.run(&()).unwrap()));
}

fn failures_survive_merging() {
    let (desk, study) = (Desk::new(), "-n 4 --set panics_in=2");
    let codes = [0, 1, 1].map(|index| desk.run(&format!("{study} --shard {index}/2 --out d")).code);
    assert_eq!(codes, [Some(0), Some(1), Some(1)]);
    let (single, merged) = (desk.run(study), desk.run("--merge d"));
    assert_eq!((merged.code, &merged.out), (Some(1), &single.out));
    assert_eq!(merged.err.lines().last(), single.err.lines().last());
}

fn only_missing_or_damaged_shards_run_again() {
    let desk = Desk::new();
    let single = report(&desk, "-n 6");
    assert_eq!(report(&desk, "-n 6 --shard all/4 --out d"), single);
    let written = || desk.path("d/shard-0-of-4.jsonl").metadata().unwrap().modified().unwrap();
    let before = written();
    has(&desk.run("-n 6 --shard 0/4 --out d").err, &["there already"]);

    std::fs::remove_file(desk.path("d/shard-1-of-4.jsonl")).unwrap();
    desk.write("d/shard-3-of-4.jsonl", &desk.read("d/shard-3-of-4.jsonl")[..900]);
    let again = desk.run("-n 6 --shard all/4 --out d");
    has(&again.err, &["running 2 of 4 shards"]);
    assert_eq!((&again.out, written()), (&single[0], before));
}

fn doubled_tasks_count_once() {
    let desk = Desk::new();
    let start = |index| {
        let mut task = desk.command_of(&desk.program, &format!("-n 40 --shard {index}/2 --out d"));
        task.stderr(std::process::Stdio::null()).spawn().unwrap()
    };
    for mut task in [0, 0, 0, 1, 1, 1].map(start) {
        assert!(task.wait().unwrap().success());
    }
    assert_eq!(desk.list("d"), ["shard-0-of-2.jsonl", "shard-1-of-2.jsonl"]);
    desk.write("d/shard-1-of-2 (copy).jsonl", desk.read("d/shard-1-of-2.jsonl"));
    assert_eq!(report(&desk, "--merge d"), report(&desk, "-n 40"));

    desk.write("d/shard-1-of-2.jsonl", desk.read("d/shard-0-of-2.jsonl"));
    desk.refused("--merge d", 1, &["shard-1-of-2.jsonl", "holds shard 0/2"]);
}

fn missing_shards_are_listed() {
    let desk = Desk::new();
    desk.refused("--merge d", 1, &["d: "]);
    desk.refused("--merge .", 1, &["no shard files"]);
    desk.ok("--shard 1/12 --out d");
    desk.ok("--shard 5/12 --out d");
    desk.refused("--merge d --csv out.csv", 1, &["lacks 10 of 12 shards: 0,2-4,6-11"]);
    assert_eq!(desk.list(""), ["d"]);
}

fn truncated_and_damaged_shards_are_refused() {
    let (desk, name) = (Desk::new(), "d/shard-1-of-2.jsonl");
    desk.ok("-n 2 --shard all/2 --out d");
    let whole = desk.read(name);
    for (contents, cause) in [
        ("", "truncated"),
        (&whole[..whole.len() / 2], "truncated"),
        (&whole[..=whole.trim_end().rfind('\n').unwrap()], "truncated"),
        (&whole.replacen("\"replication\":1", "\"replication\":0", 1), "checksum"),
        (&whole.replacen(":2,", ":3,", 1), "format version 3"),
        ("scenario,replication\n", "does not begin as a shard"),
    ] {
        desk.write(name, contents);
        desk.refused("--merge d", 1, &[name, cause]);
    }
}

fn shards_of_another_study_are_refused() {
    for (other, cause) in [
        ("-n 2 --seed 2 --shard 1/2", "seed 2"),
        ("-n 2 --set service=1.25 --shard 1/2", "service=1.25"),
        ("-n 2 --shard 1/3", "shard count of 3"),
        ("-n 3 --shard 1/2", "3 replications"),
        ("-n 2 --length 9 --shard 1/2", "length 9"),
        ("-n 2 --scenario base --shard 1/2", "1 scenario"),
    ] {
        let desk = Desk::new();
        desk.ok("-n 2 --shard 0/2 --out d");
        desk.refused(&format!("{other} --out d"), 1, &["shard-0-of-2.jsonl", cause]);

        desk.ok(&format!("{other} --out other"));
        let name = desk.list("other").remove(0);
        desk.write(&format!("d/{name}"), desk.read(&format!("other/{name}")));
        desk.refused("--merge d", 1, &[&name, cause]);
    }
    let desk = Desk::new();
    desk.ok("-n 2 --shard 0/1 --out d");
    desk.refused("--merge d --seed 7", 1, &["shard-0-of-1.jsonl has seed 1, but this run has seed 7"]);
}

fn shards_of_another_build_are_refused() {
    let (ours, mut theirs) = (Desk::new(), Desk::new());
    // A program still runs with a byte added. `cp` writes it, so that no child of ours inherits the open file.
    theirs.program = theirs.path("rebuilt");
    let rebuild = "-c 'cp \"$0\" rebuilt && echo >> rebuilt'";
    assert!(theirs.command_of("sh", rebuild).arg(&ours.program).status().unwrap().success());
    let table = theirs.ok("-n 2 --shard all/2 --out d");

    let folder = shlex::try_quote(theirs.path("d").to_str().unwrap()).unwrap().into_owned();
    ours.refused(&format!("--merge {folder}"), 1, &["shard-0-of-2.jsonl", "another build", "--other-build"]);
    assert_eq!(ours.ok(&format!("--merge {folder} --other-build")), table);

    ours.ok("-n 2 --shard 0/2 --out d");
    ours.write("d/shard-1-of-2.jsonl", theirs.read("d/shard-1-of-2.jsonl"));
    ours.refused("--merge d --other-build", 1, &["shard-1-of-2.jsonl comes from another build"]);
}

fn report_options_apply_to_both_kinds_of_merge() {
    let desk = Desk::new();
    let default_table = desk.ok("-n 4 --shard all/2 --out d");
    for option in ["--show stay", "--confidence 80%", "--compare-with 'One More'"] {
        let expected = desk.ok(&format!("-n 4 {option}"));
        assert_ne!(expected, default_table);
        assert_eq!(desk.ok(&format!("--merge d {option}")), expected);
        assert_eq!(desk.ok(&format!("--merge d --other-build {option}")), expected);
    }
    for merge in ["--merge d", "--merge d --other-build"] {
        desk.refused(&format!("{merge} --show cots"), 2, &["no measure `cots`", "`cost`"]);
        desk.refused(&format!("{merge} --compare-with 'one mor'"), 2, &["no scenario `one mor`"]);
    }
    desk.refused("--merge d --other-build --seed 2", 2, &["--seed", "--other-build"]);
}

fn wrong_commands_are_refused() {
    let desk = Desk::new();
    for (line, word) in [
        ("--shard 0/2 --out d --precision 5%", "--precision"),
        ("--slurm 2 --out d --precision 5%", "--precision"),
        ("--shard 0/2 --out d --only-replication 3", "single replication"),
        ("--shard 2/2 --out d", "count from 0"),
        ("--shard 0/0 --out d", "number of shards"),
        ("--slurm 0 --out d", "number of shards"),
        ("--shard 1 --out d", "I/N"),
        ("--shard 0/2", "--out"),
        ("--out d", "--shard"),
        ("--shard 0/2 --out d --csv out.csv", "--merge"),
        ("--shard 0/2 --slurm 2 --out d", "cannot be used with"),
        ("--slurm 2 --out d -- --array=0-9", "--array=0-9"),
        ("-- --time=5", "--slurm"),
    ] {
        desk.refused(line, 2, &[word]);
    }
    assert_eq!(desk.list(""), [""; 0]);
}

const FIXTURE: &str = "shard-0-of-1.jsonl";

fn read_fixture(version: u32) -> Vec<u8> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/shards-v{version}"));
    std::fs::read(directory.join(FIXTURE)).unwrap()
}

/// Appends the last line of a fixture, with the checksum of `text`.
fn append_trailer(text: &str) -> String {
    format!("{text}{{\"failed\":2,\"crc32\":{}}}\n", crc32fast::hash(text.as_bytes()))
}

fn read(desk: &Desk, bytes: &[u8]) -> Result<Results, Error> {
    desk.write(FIXTURE, bytes);
    ShardFolder::open(desk.path(""))?.merge_as_stored()
}

fn line_ends_do_not_matter() {
    let (desk, whole) = (Desk::new(), String::from_utf8(read_fixture(2)).unwrap());
    let table = |text: &str| read(&desk, text.as_bytes()).unwrap().to_string();
    for changed in [&whole.replace('\n', "\r\n"), whole.trim_end(), &format!("{whole}\n\r\n")] {
        assert_eq!(table(changed), table(&whole));
    }
}

fn version_1_can_still_be_read() {
    let results = read(&Desk::new(), &read_fixture(1)).unwrap();
    assert_eq!(results.title(), "3 replications, seed 1, warm-up 5, length 50");
    assert_eq!(
        results.values("base", "cost").unwrap(),
        [Some(22.395525490685408), None, Some(25.0474980864589)]
    );
    assert_eq!(results.design().scenarios[1].parameter("tellers"), Some("3"));
    assert!(results.failures()[1].message.ends_with("the roof fell in"));
    let stays = results.estimate("base", "stay.count").unwrap().mean.unwrap() * 2.0;
    let pools = results.distributions("base").unwrap();
    assert!(pools.len() == 4 && matches!(pools[1], ("stay", Pooled::Histogram(it)) if it.total() == stays));

    let estimate = |measure| results.estimate("base", measure).unwrap().mean.unwrap();
    let total_wait = 141.33600395043896 + 237.23241006356847;
    assert!((estimate("tellers.wait.mean") - total_wait / (59.0 + 47.0)).abs() < 1e-12);
    assert!(
        matches!(pools[2], ("stay", Pooled::Quantiles(it)) if it.quantile(0.9) == Some(estimate("stay.p90")))
    );
}

fn version_2_can_be_read() {
    let [old, new] = [1, 2].map(|version| read(&Desk::new(), &read_fixture(version)).unwrap());
    assert_eq!((new.title(), new.failures().len()), (old.title(), 2));
    for measure in old.measures() {
        let [old, new] = [&old, &new].map(|results| results.values("one more", measure).unwrap());
        // The builds that wrote the two fixtures round their sums differently.
        let is_close = |(old, new): (&Option<f64>, &Option<f64>)| {
            old.zip(*new).map_or(old == new, |(old, new)| (old - new).abs() <= 1e-12 * old)
        };
        assert!(old.iter().zip(&new).all(is_close), "{measure}: {old:?} and {new:?}");
    }
    assert_eq!(new.estimate("base", "tellers.queue.p90").unwrap().mean, Some(11.0));
}

fn sketches_are_validated_on_load() {
    let (desk, whole) = (Desk::new(), String::from_utf8(read_fixture(1)).unwrap());
    let body = &whole[..=whole.trim_end().rfind('\n').unwrap()];
    for (old, new, cause) in [
        ("\"gamma\":1.01", "\"gamma\":1.05", "`stay` of replication 0 has other sketch settings"),
        ("\"max_key\":120", "\"max_key\":500", "`stay` of replication 0 has inconsistent buckets"),
        ("\"min\":0.074", "\"min\":99.0", "`stay` of replication 0 has an invalid range"),
        ("[29.0,12.0,13.0,4.0]", "[]", "`stay` of replication 0 has inconsistent buckets"),
        ("[1.0,5.876", "[7.0,5.876", "`tellers.queue` of replication 0 has inconsistent buckets"),
    ] {
        // Every sketch is changed alike, so that merging them would not reveal it.
        let error = read(&desk, append_trailer(&body.replace(old, new)).as_bytes()).unwrap_err();
        has(&error.to_string(), &[FIXTURE, cause]);
    }
}

fn fuzzer() -> TestRunner {
    TestRunner::new(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

fn fuzz_no_damage_goes_unnoticed() {
    let (desk, whole) = (Desk::new(), read_fixture(2));
    let splice =
        (0..whole.len(), prop_oneof![0..3_usize, 0..whole.len()], prop::collection::vec(any::<u8>(), 0..3));
    let content =
        |bytes: &[u8]| bytes.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect::<Vec<_>>();
    let outcome = fuzzer().run(&splice, |(at, removed, inserted)| {
        let mut bytes = whole.clone();
        bytes.splice(at..whole.len().min(at + removed), inserted);
        match read(&desk, &bytes) {
            Err(Error::Shard {
                fault: ShardFault::Truncated | ShardFault::Damaged(_) | ShardFault::Version(_),
                ..
            }) => {}
            other => prop_assert!(
                content(&bytes) == content(&whole),
                "{:?}",
                other.map(|results| results.to_string())
            ),
        }
        Ok(())
    });
    outcome.unwrap();
}

/// Replaces values anywhere in the file and mends the checksum, so that the reader takes them in.
fn fuzz_no_content_crashes_the_reader() {
    use serde_json::{Value, json};
    fn pointers(value: &Value, at: String, into: &mut Vec<String>) {
        match value {
            // The middle of a long list is more of the same.
            Value::Array(items) => items
                .iter()
                .enumerate()
                .take(8)
                .for_each(|(i, item)| pointers(item, format!("{at}/{i}"), into)),
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| pointers(field, format!("{at}/{key}"), into))
            }
            _ => {}
        }
        into.push(at);
    }
    let desk = Desk::new();
    let lines = serde_json::Deserializer::from_slice(&read_fixture(2))
        .into_iter()
        .map(Result::unwrap)
        .collect::<Vec<Value>>();
    let lines = Value::from(&lines[..lines.len() - 1]);
    let mut places = Vec::new();
    pointers(&lines, String::new(), &mut places);
    places.retain(|place| place.matches('/').count() > 1 && !place.ends_with("jsim_shard"));
    let odd = json!([
        null,
        true,
        0,
        1,
        2,
        -1,
        0.5,
        1e-320,
        1e99,
        -1e99,
        1e308,
        i32::MAX,
        i32::MIN,
        u64::MAX,
        "",
        "cost",
        "\n*",
        [],
        [null],
        {}
    ]);
    let change = (prop::sample::select(places), prop::sample::select(odd.as_array().unwrap().clone()));

    let outcome = fuzzer().run(&prop::collection::vec(change, 1..3), |changes| {
        let mut lines = lines.clone();
        for (place, value) in changes {
            lines.pointer_mut(&place).into_iter().for_each(|old| *old = value.clone());
        }
        lines[0].as_object_mut().unwrap().remove("jsim_shard");
        let text: String = lines.as_array().unwrap().iter().map(|line| format!("{line}\n")).collect();
        let text = append_trailer(&text.replacen('{', "{\"jsim_shard\":2,", 1));
        match read(&desk, text.as_bytes()) {
            Ok(results) => {
                prop_assert!(results.to_string().contains("seed"));
                results.write_csv(std::io::sink()).and(results.write_summary(std::io::sink())).unwrap();
                results.write_html("fuzzed", std::io::sink()).unwrap();
            }
            Err(refusal) => prop_assert!(
                refusal.to_string().contains(FIXTURE) && !refusal.to_string().contains("checksum")
            ),
        }
        Ok(())
    });
    outcome.unwrap();
}

#[cfg(unix)]
fn a_killed_task_leaves_no_shard() {
    let desk = Desk::new();
    let task = || desk.hanging("-n 8 --set hangs_in=6 --shard 1/2 --out d");
    assert_eq!(study::process::signal(task(), "TERM").code, Some(130));
    assert_eq!(desk.list("d"), [""; 0]);
    study::process::signal(task(), "KILL");
    desk.ok("-n 8 --set hangs_in=6 --shard 0/2 --out d");
    desk.refused("--merge d", 1, &["lacks 1 of 2 shards: 1"]);
}

/// Runs the model with a stand-in for sbatch, which notes its arguments and runs the job at once, from
/// another directory. It loses the task `$LOST`.
#[cfg(unix)]
fn with_sbatch(desk: &Desk, lost: &str, line: &str) -> study::process::Ran {
    const SBATCH: &str = r#"#!/bin/sh
printf '%s\n' "$@" >> submitted
[ "$LOST" = refuse ] && { echo 'sbatch: error: invalid partition' >&2; exit 1; }
for word; do case $word in --array=*) array=${word#*=};; --wrap=*) script=${word#*=};; esac; done
echo '77;cluster'
[ -n "$array" ] || { (cd / && sh -c "$script") > merged; exit; }
for range in $(echo "$array" | tr , ' '); do for task in $(seq "${range%-*}" "${range#*-}"); do
    [ "$task" = "$LOST" ] || (cd / && SLURM_ARRAY_TASK_ID=$task sh -c "$script" 2> /dev/null)
done; done
"#;
    desk.write("sbatch.txt", SBATCH);
    assert!(desk.command_of("install", "sbatch.txt sbatch").status().unwrap().success());
    let path = format!("{}:{}", desk.path("").display(), std::env::var("PATH").unwrap());
    desk.command_of(&desk.program, line).env("PATH", path).env("LOST", lost).output().unwrap().into()
}

#[cfg(unix)]
fn slurm_gets_the_missing_shards_and_the_words_unchanged() {
    let desk = Desk::new();
    let study = r#"-n 4 --set "label=it's \"\$HOME\" `x` ; *""#;
    let line = format!("{study} --slurm 4 --out \"100% of 'it'\" -- --time=5 --comment 'two words'");
    let first = with_sbatch(&desk, "2", &line);
    assert_eq!(first.code, Some(1));
    has(&first.err, &["submitted 4 of 4 shards as job 77", "lacks 1 of 4 shards: 2"]);
    has(
        &desk.read("submitted"),
        &["100%% of 'it'/slurm-%A_%a.log\n", "\n--time=5\n--comment\ntwo words\n", "--array=0-3\n--wait\n"],
    );

    let second = with_sbatch(&desk, "", &line);
    assert_eq!((second.code, second.out), (Some(0), desk.ok(study)));
    has(&desk.read("submitted"), &["--array=2\n"]);
    assert_eq!(with_sbatch(&desk, "refuse", &line).code, Some(0));
}

#[cfg(unix)]
fn slurm_can_leave_the_merge_to_a_job() {
    let desk = Desk::new();
    let ran = with_sbatch(&desk, "", "-n 4 --slurm 2 --out d --detach --csv 'late results.csv'");
    assert_eq!((ran.code, ran.out.as_str()), (Some(0), ""), "{}", ran.err);
    has(&desk.read("submitted"), &["--dependency=afterany:77\n"]);
    assert!(!desk.read("submitted").contains("--wait"));
    assert_eq!([desk.read("merged"), desk.read("late results.csv")], report(&desk, "-n 4")[..2]);
}

#[cfg(unix)]
fn a_refusal_by_sbatch_is_reported() {
    let ran = with_sbatch(&Desk::new(), "refuse", "--slurm 2000 --out d");
    assert_eq!(ran.code, Some(1));
    has(&ran.err, &["invalid partition", "submitted no job", "MaxArraySize"]);
}
