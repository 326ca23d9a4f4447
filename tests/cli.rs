//! The command line, in subprocesses.

mod study;

use study::process::{Desk, Ran, has, tests};

tests! {
    help_lists_options_parameters_and_scenarios,
    the_table_compares_scenarios,
    values_as_people_type_them_mean_the_same,
    values_of_every_type_arrive,
    counts_and_levels_as_people_type_them_mean_the_same,
    sweeps_make_a_grid,
    scenarios_can_be_chosen,
    mistakes_are_named_before_anything_runs,
    ambiguous_numbers_are_refused_by_every_option,
    thousands_separators_are_accepted_where_unambiguous,
    repeated_and_ineffective_options_are_refused,
    relative_assignments_survive_shards,
    threads_change_nothing,
    csv_and_json_hold_the_same_tidy_records,
    a_formula_stays_text,
    a_file_that_cannot_be_written_is_refused_at_the_start,
    standard_output_can_be_the_file,
    messages_are_printed_only_for_a_single_replication,
    precision_says_how_it_ended,
    show_chooses_the_measures,
    the_order_check_has_a_flag,
    #[cfg(unix)] a_failure_gives_the_command_that_repeats_it,
    #[cfg(unix)] the_rerun_command_keeps_relative_assignments,
    #[cfg(unix)] ctrl_c_reports_the_unbroken_run,
    #[cfg(target_os = "linux")] sighup_stops_a_study_in_order_unless_it_is_ignored,
    #[cfg(unix)] a_stack_overflow_gives_the_command_that_repeats_it,
    #[cfg(unix)] a_replication_that_hangs_is_named_while_it_runs,
    #[cfg(unix)] a_killed_run_leaves_the_old_file,
    #[cfg(unix)] links_are_written_through,
}

fn help_lists_options_parameters_and_scenarios() {
    let help = Desk::new().ok("--help");
    has(
        &help,
        &["A shop with one queue.", "--replications", "--only-replication", "--slurm", "[default: 50]"],
    );
    has(&help, &["costs.wage", "people behind the counter", "one more"]);
}

fn the_table_compares_scenarios() {
    let table = Desk::new().ok("");
    has(
        &table,
        &["20 replications, seed 1, warm-up 5, length 50", "one more: tellers=3", "± 95%", "Bonferroni"],
    );
    let mut cost = table.lines().skip_while(|line| !line.starts_with("cost "));
    has(cost.next().unwrap(), &["base", " 20"]);
    has(cost.next().unwrap(), &["one more", " +", "differs"]);
}

fn values_as_people_type_them_mean_the_same() {
    let desk = Desk::new();
    for (clean, typed) in [
        (
            "tellers=3",
            &["' tellers = 3 '", "Tellers=3.0", "tellers=3,", "tellers=3,3", "tellers=3 --set TELLERS=3"][..],
        ),
        ("limit=1000", &["limit=1e3", "limit=1_000", "'limit=Some(1000)'"]),
        ("service=0.029", &["service=2.9%", "'service=2.9 %'", "service=.029", "service=29E-3"]),
        ("service=0.25", &["service=1/4"]),
        ("tellers=2,3", &["'tellers=2, 3'", "tellers=2,3,2.0"]),
        ("open=false", &["open=no", "open=FALSE", "open=0"]),
        ("order=ShortestFirst", &["order=shortest-first", "'order=shortest first'"]),
        ("costs.per_minute=2", &["costs.per-minute=2", "'costs={wage: 10, per_minute: 2}'"]),
        ("rates=[1,5]", &["'rates=[1.0, 5]'", "'rates=[1.0, 5.000]'", "rates[1]=5", "rates.1=5"]),
    ] {
        let expected = desk.ok(&format!("-n 2 --set {clean}"));
        for typed in typed {
            assert_eq!(desk.ok(&format!("-n 2 --set {typed}")), expected, "{typed}");
        }
    }
}

fn values_of_every_type_arrive() {
    let desk = Desk::new();
    for (set, shown) in [
        ("costs.wage=-2.5", "costs.wage=-2.5"),
        ("patience=7", "patience=7"),
        ("costs.per_minute=0.3", "costs.per_minute=0.3,"),
        ("tellers=1", "patience=inf"),
        ("label=007", "label=007"),
        ("label=2.000", "label=2.000"),
        ("label=1e3", "label=1e3"),
        ("label=none", "label=none"),
        ("label=", "label=,"),
        ("\"label=Tom's = best\"", "label=Tom's = best"),
        ("'label=\"a, b\"'", "label=a, b"),
        ("limit=4,none", "one more, limit=none"),
        ("'order=batches(4)'", "order.Batches=4"),
        ("'order=Random { bias: 5% }'", "order.Random.bias=0.05"),
        ("'order={\"Random\": {\"bias\": 1}}'", "order.Random.bias=1"),
        ("rates=[1,2,3],[]", "base, rates=[1, 2, 3]"),
    ] {
        has(&desk.ok(&format!("-n 2 --set {set}")), &[shown]);
    }
}

fn counts_and_levels_as_people_type_them_mean_the_same() {
    let desk = Desk::new();
    let expected = desk.ok("--replications 10 --seed 1000 --length 20 --confidence 0.9");
    has(&expected, &["10 replications, seed 1000", "length 20", "± 90%"]);
    assert_eq!(desk.ok("-n 1e1 --seed 1,000 --length 2e1 --confidence 90"), expected);
    let long = desk.ok("-n 2 --seed 1000 --length 1200.5 --set service=1");
    assert_eq!(desk.ok("-n 2.0 --seed 1’000 --length 1,200.5 --set service=1.000"), long);
    assert_eq!(desk.ok("-n ' 10' -n ' 10' --seed=1_000 --length=20.0 --confidence 90%"), expected);
    has(&desk.ok("-n 2 --seed 18446744073709551615"), &["seed 18446744073709551615"]);
}

fn scenarios_in(csv: &str) -> Vec<String> {
    let mut names: Vec<String> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(|it| it.unwrap()[0].to_owned()).collect();
    names.dedup();
    names
}

fn sweeps_make_a_grid() {
    let desk = Desk::new();
    let table = desk.ok("-n 2 --scenario base --set tellers=2,3 --set service=1,1.5 --summary table.csv");
    let expected = ["2, service=1", "2, service=1.5", "3, service=1", "3, service=1.5"];
    assert_eq!(scenarios_in(&desk.read("table.csv")), expected.map(|rest| format!("base, tellers={rest}")));
    has(&desk.read("table.csv"), &["scenario,parameter.service,parameter.tellers,measure,n,mean,low,high,"]);
    has(&table, &["Changes are from `base, tellers=2, service=1`"]);
    has(&desk.ok("-n 2 --set tellers=4"), &["`one more` has the same parameters as `base`"]);
}

fn scenarios_can_be_chosen() {
    let desk = Desk::new();
    assert_eq!(scenarios_in(&desk.ok("-n 2 --scenario 'One More' --csv -")), ["one more"]);
    assert_eq!(scenarios_in(&desk.ok("-n 2 --scenario 'one more, base' --csv -")), ["base", "one more"]);
    assert_eq!(
        scenarios_in(&desk.ok("-n 2 --set limit=1,2 --scenario base,limit=2 --csv -")),
        ["base, limit=2"]
    );
    has(&desk.ok("-n 2 --compare-with 'one more'"), &["Changes are from `one more`"]);
}

fn mistakes_are_named_before_anything_runs() {
    let desk = Desk::new();
    for (line, words) in [
        ("--set telers=3", &["`telers`", "did you mean `tellers`"][..]),
        ("--set costs.wag=3", &["did you mean `costs.wage`"]),
        ("--set tellers=2,three", &["`tellers` cannot be `three`", "expected an integer"]),
        ("--set tellers=2.5", &["`tellers` cannot be `2.5`"]),
        ("--set tellers=-1", &["`tellers` cannot be `-1`"]),
        ("--set tellers=1e10", &["`tellers` cannot be `1e10`"]),
        ("--set tellers=", &["`tellers` cannot be"]),
        ("--set tellers", &["NAME=VALUE"]),
        ("--set limit=1,000", &["`limit`", "commas separate"]),
        ("--set service=0,05", &["`service`", "commas separate"]),
        ("--set service=NaN", &["`service` cannot be `NaN`", "a number"]),
        ("--set service=1e999", &["`service` cannot be `1e999`"]),
        ("--set costs.per_minute=1e50", &["`costs.per_minute` cannot be `1e50`"]),
        ("--set service=-1", &["service=-1", "cannot be built"]),
        ("--set order=lifo", &["`order`", "Fifo, ShortestFirst"]),
        ("--set rates=1,2", &["`rates`", "[1,2,3]"]),
        ("--set rates=[1,2", &["`rates`", "not closed"]),
        ("--set tellers=2 --set tellers=3", &["set twice", "tellers=2,3"]),
        ("--scenario bass", &["did you mean `base`"]),
        ("--replications 0", &["replications", "not 0"]),
        ("--replications 1,5", &["--replications", "decimals or thousands"]),
        ("--replications 1.000", &["--replications", "write 1 or 1000"]),
        ("--set tellers=2.000", &["`tellers`", "write 2 or 2000"]),
        ("--set 'order=batches(4.000)'", &["`order`", "write 4 or 4000"]),
        ("--set 'limit=Some(7.000)'", &["`limit`", "write 7 or 7000"]),
        ("--length 0,500.5", &["--length", "decimals or thousands"]),
        ("--seed 0,500", &["--seed", "decimals or thousands"]),
        ("--length 1,200", &["--length", "decimals or thousands"]),
        ("--confidence 0,95", &["--confidence", "decimals or thousands"]),
        ("--replications 1e12", &["replications", "1000000000"]),
        ("--seed -1", &["--seed", "non-negative integer"]),
        ("--threads 0", &["threads", "not 0"]),
        ("--length -5", &["length", "-5"]),
        ("--warm-up 10%", &["--warm-up", "unit of time"]),
        ("--confidence 5%", &["--confidence", "50%"]),
        ("--precision 0.05", &["relative or absolute", "5%"]),
        ("--precision cost=0", &["precision", "above 0"]),
        ("--precision 5% -n 30", &["--max-replications"]),
        ("--precision 5% --max-replications 5", &["cap", "from 20"]),
        ("--max-replications 50", &["--precision"]),
        ("--replicatons 5", &["--replications"]),
        ("--json out.csv", &["two results", "out.csv"]),
    ] {
        desk.refused(&format!("--csv ./out.csv {line}"), 2, words);
    }
    assert_eq!(desk.list(""), [""; 0]);
}

fn ambiguous_numbers_are_refused_by_every_option() {
    let desk = Desk::new();
    for option in [
        "-n ",
        "--seed ",
        "--threads ",
        "--only-replication ",
        "--precision 5% --max-replications ",
        "--warm-up ",
        "--length ",
        "--confidence ",
        "--precision cost=",
        "--trace trace.json --trace-unit ",
        "--inspect --port ",
        "--out shards --shard all/",
    ] {
        for (value, cause) in [
            ("100,200,300", "could be a list"),
            ("10,100", "could be a list"),
            ("50,100.5", "could be a list"),
            ("'100 200'", "could be a list"),
            ("1000,200", "a comma"),
            ("1,5", "a comma"),
            ("+10", "leading +"),
        ] {
            desk.refused(&format!("{option}{value}"), 2, &[cause]);
        }
    }
    desk.refused("--length 1,000", 2, &["decimals or thousands"]);
    desk.refused("--seed 1.0000000000000000001", 2, &["expected an integer"]);
    desk.refused("--seed 2e19", 2, &["range of u64"]);
    assert_eq!(desk.list(""), [""; 0]);
}

fn thousands_separators_are_accepted_where_unambiguous() {
    let desk = Desk::new();
    for (text, expected) in [
        ("10,000", "10000"),
        ("1,200,000", "1200000"),
        ("86 400", "86400"),
        ("100\u{202f}200", "100200"),
        ("100'200", "100200"),
        ("1.8e19", "18000000000000000000"),
    ] {
        has(&desk.ok(&format!("-n 2 --seed \"{text}\"")), &[&format!("seed {expected},")]);
    }
}

fn repeated_and_ineffective_options_are_refused() {
    let desk = Desk::new();
    for (line, words) in [
        ("-n 3 --replications 10", &["--replications is given twice", "3", "10"][..]),
        ("--warmup 3 --warm-up 4", &["--warm-up is given twice"]),
        ("--csv a.csv --csv b.csv", &["--csv is given twice"]),
        ("--precision cost=5% --precision cost=1%", &["twice for `cost`"]),
        ("--precision 5% --precision 1%", &["twice without a measure"]),
        ("--only-replication 3 -n 2", &["--replications has no effect"]),
        ("--only-replication 3 --precision 5%", &["--precision has no effect"]),
        ("--scenario base --compare-with 'one more'", &["`one more` is not among"]),
        ("--set limit=1,2 --compare-with base", &["`base, limit=1` and `base, limit=2`"]),
        ("--show ''", &["--show", "name of a measure"]),
        ("--set tellers=+1", &["tellers+=1"]),
        ("--set tellers+=1 --set tellers+=1", &["set twice"]),
        ("--set tellers+=1 --set Tellers=3", &["would undo", "tellers+=1"]),
        ("--set costs.wage=1 --set 'costs={wage: 2, per_minute: 3}'", &["would undo", "costs.wage=1"]),
    ] {
        desk.refused(line, 2, words);
    }
    assert_eq!(desk.list(""), [""; 0]);

    let run_finite_model = |arguments: &[&str]| {
        let experiment = jsim::prelude::Experiment::new(|_, _| Ok(()), ());
        experiment.main_with([&["model", "-n", "2", "--drain"], arguments].concat())
    };
    assert_eq!(run_finite_model(&[]), std::process::ExitCode::from(2));
    assert_eq!(run_finite_model(&["--length", "1"]), std::process::ExitCode::SUCCESS);
}

fn relative_assignments_survive_shards() {
    let desk = Desk::new();
    let options = "-n 2 --set tellers+=1 --set 'service*=1,110%'";
    let expected = desk.ok(options);
    has(&expected, &["base, service=1.65: ", "tellers=3", "tellers=4"]);
    for index in 0..2 {
        desk.ok(&format!("{options} --shard {index}/2 --out shards"));
    }
    assert_eq!(desk.ok("--merge shards"), expected);
    assert_eq!(desk.ok(&format!("--merge shards {options}")), expected);
}

#[cfg(unix)]
fn the_rerun_command_keeps_relative_assignments() {
    let desk = Desk::new();
    let failed = desk.run(
        "-n 2 --set panics_in=1 --set 'tellers*=1,2' --set service-=0.5 --compare-with 'base, tellers=2'",
    );
    let command = failed.err.lines().last().unwrap();
    let rerun = Ran::from(desk.command_of("sh", "-c").arg(command).output().unwrap());
    assert_eq!(rerun.code, Some(1), "{command}\n{}", rerun.err);
    has(&rerun.out, &["`one more, tellers=6`", "service=1,", "the roof fell in"]);
}

fn threads_change_nothing() {
    let desk = Desk::new();
    let run = |threads| {
        (desk.ok(&format!("--precision cost=0.5% --threads {threads} --csv out.csv")), desk.read("out.csv"))
    };
    assert_eq!(run(1), run(8));
}

fn csv_and_json_hold_the_same_tidy_records() {
    #[derive(Debug, PartialEq, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Record {
        scenario: String,
        replication: u64,
        measure: String,
        value: Option<f64>,
    }
    let desk = Desk::new();
    desk.ok("-n 3 --csv out.csv --json out.json");
    let csv: Vec<Record> =
        csv::Reader::from_path(desk.path("out.csv")).unwrap().deserialize().map(Result::unwrap).collect();
    assert_eq!(csv, serde_json::from_str::<Vec<Record>>(&desk.read("out.json")).unwrap());

    let results = study::model::shop().replications(3).run().unwrap();
    let costs = csv.iter().filter(|record| record.scenario == "one more" && record.measure == "cost");
    assert_eq!(
        costs.map(|record| record.value).collect::<Vec<_>>(),
        results.values("one more", "cost").unwrap()
    );
    assert_eq!(desk.list(""), ["out.csv", "out.json"]);
}

fn a_formula_stays_text() {
    let summary = Desk::new().ok("-n 2 --set label==1+1,@x --set costs.wage=-1,1 --summary -");
    has(&summary, &[",-1,'=1+1,2,cost,", ",1,'@x,3,cost,"]);
}

fn a_file_that_cannot_be_written_is_refused_at_the_start() {
    let desk = Desk::new();
    desk.refused("--set hangs_in=1 --csv nowhere/out.csv", 1, &["nowhere/out.csv"]);
    desk.refused("--set hangs_in=1 --json .", 1, &["directory"]);
}

fn standard_output_can_be_the_file() {
    let Ran { out, err, .. } = Desk::new().run("-n 2 --csv -");
    assert!(out.starts_with("scenario,replication,measure,value\nbase,0,"), "{out}");
    has(&err, &["2 replications"]);
}

fn messages_are_printed_only_for_a_single_replication() {
    let desk = Desk::new();
    let Ran { out, err, .. } = desk.run("-n 2");
    assert!(!out.contains("the shop opens") && err.is_empty());
    assert_eq!(desk.run("--only-replication 1").err, "the shop opens\n".repeat(2));
}

fn precision_says_how_it_ended() {
    let desk = Desk::new();
    has(&desk.ok("--precision cost=50%"), &["The precision was reached after 20 replications."]);
    has(&desk.ok("--precision +-50% --show cost"), &["The precision was reached after 20 replications."]);
    let capped = desk.ok("--precision cost=1e-9 --max-replications 25");
    has(&capped, &["25 replications", "NOT reached", "`cost` in `base` is at ±"]);
    desk.refused("--precision cots=5%", 2, &["`cots`", "did you mean `cost`"]);
}

fn show_chooses_the_measures() {
    let desk = Desk::new();
    let table = desk.ok("-n 2 --show 'stay, *.wait.mean'");
    has(&table, &["\nstay.count", "\ntellers.wait.mean"]);
    desk.refused("-n 2 --show stay --show cots", 2, &["did you mean `cost`"]);
    assert!(!table.contains("\ncost "), "{table}");
    has(&desk.ok("-n 2 --show all"), &["\ncost ", "\nstay.sum"]);
}

fn the_order_check_has_a_flag() {
    has(&Desk::new().ok("-n 3 --check-order"), &["3 replications", "order of simultaneous events"]);
}

#[cfg(unix)]
fn a_failure_gives_the_command_that_repeats_it() {
    let desk = Desk::new();
    let ran = desk
        .run("-n 4 --seed 9 --set panics_in=2 --set \"label=it's \\$HOME\" --set limit=1,2 --csv out.csv");
    assert_eq!(ran.code, Some(1));
    has(
        &ran.out,
        &[
            "INCOMPLETE",
            "4 of 16 runs failed",
            "replication 2 of scenario `one more, limit=2`",
            "the roof fell in",
        ],
    );
    has(&desk.read("out.csv"), &["\"base, limit=1\",2,(failed),1"]);

    let command = ran.err.lines().last().unwrap();
    let again = Ran::from(desk.command_of("sh", "-c").arg(command).output().unwrap());
    assert_eq!(again.code, Some(1), "{command}");
    has(
        &again.out,
        &[
            "Replication 2, seed 9",
            "label=it's $HOME",
            "1 of 1 runs",
            "`one more, limit=2`",
            "the roof fell in",
        ],
    );
}

#[cfg(unix)]
fn ctrl_c_reports_the_unbroken_run() {
    let desk = Desk::new();
    // Replication 7 has finished in the first scenario only, so it counts in none.
    let child = desk.hanging("-n 1000 --threads 1 --set hangs_in=none,7 --csv partial.csv");
    let ran = study::process::signal(child, "INT");
    assert_eq!(ran.code, Some(130));
    has(&ran.out, &["INCOMPLETE: 7 replications", "Interrupted"]);
    desk.ok("-n 7 --set hangs_in=none,7 --csv whole.csv");
    assert_eq!(desk.read("partial.csv"), desk.read("whole.csv"));
}

#[cfg(target_os = "linux")]
fn sighup_stops_a_study_in_order_unless_it_is_ignored() {
    let desk = Desk::new();
    let start = |disposition: &str| {
        let line = format!(
            "--{disposition}-signal=HUP {:?} -n 99 -j 1 --set hangs_in=7 --csv {disposition}.csv",
            desk.program
        );
        study::process::spawn_until(desk.command_of("env", &line), "hanging").0
    };
    let ran = study::process::signal(start("default"), "HUP");
    assert_eq!(ran.code, Some(130));
    has(&desk.read("default.csv"), &["base,6,cost"]);

    let child = start("ignore");
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    study::process::signal(child, "KILL");
    let ignored_signals = status.lines().find_map(|line| line.strip_prefix("SigIgn:")).unwrap();
    assert_eq!(u64::from_str_radix(ignored_signals.trim(), 16).unwrap() & 1, 1, "SIGHUP should stay ignored");
}

#[cfg(unix)]
fn a_stack_overflow_gives_the_command_that_repeats_it() {
    let ran = Desk::new().run("-n 9 -j 1 --seed 4 --set label=overflow --set hangs_in=7");
    assert_eq!(ran.code, None);
    let command = "--seed 4 --scenario base --only-replication 7";
    has(&ran.err, &["process fate #0 overflowed", "The scenario is `base`", "'hangs_in=7'", command]);
}

#[cfg(unix)]
fn a_replication_that_hangs_is_named_while_it_runs() {
    let desk = Desk::new();
    let command = desk.command_of(&desk.program, "-n 9 -j 1 --set hangs_in=7");
    let (child, text) = study::process::spawn_until(command, "--scenario base --only-replication 7");
    study::process::signal(child, "KILL");
    has(&text, &["replication 7 of `base` has run for", "loop without blocking"]);
}

#[cfg(unix)]
fn a_killed_run_leaves_the_old_file() {
    let desk = Desk::new();
    desk.write("out.csv", "old");
    for (replication, signal) in [(3, "KILL"), (0, "INT")] {
        study::process::signal(
            desk.hanging(&format!("--threads 1 --set hangs_in={replication} --csv out.csv")),
            signal,
        );
        assert_eq!((desk.list(""), desk.read("out.csv")), (vec!["out.csv".to_owned()], "old".to_owned()));
    }
}

#[cfg(unix)]
fn links_are_written_through() {
    let desk = Desk::new();
    desk.write("real.csv", "old");
    std::os::unix::fs::symlink("real.csv", desk.path("link.csv")).unwrap();
    desk.ok("-n 2 --csv link.csv");
    assert!(desk.path("link.csv").is_symlink() && desk.read("real.csv").starts_with("scenario,"));
}
