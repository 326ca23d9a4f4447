//! Runs every example that has a file in `examples/output`, and compares what it prints.
//!
//! A first line `$ ARGS` in that file gives the arguments. `JSIM_EXAMPLES=a,b` runs only those
//! examples, and `JSIM_RECORD=1` rewrites their files.

use std::{env, fs, path::Path, process::Command};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn examples_print_what_was_recorded() {
    let only = env::var("JSIM_EXAMPLES").ok();
    let mut files: Vec<_> = (fs::read_dir(Path::new(ROOT).join("examples/output")).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|file| file.extension().is_some_and(|extension| extension == "txt"))
        .filter(|file| only.as_ref().is_none_or(|only| only.split(',').any(|name| name == example(file))))
        .collect();
    files.sort();
    assert!(!files.is_empty(), "no recorded output was found");

    let failures: Vec<_> = (files.iter())
        .filter_map(|file| check(file).err().map(|problem| format!("{}: {problem}", example(file))))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_readme_shows_what_the_bank_prints() {
    assert!(include_str!("../README.md").contains(include_str!("../examples/output/bank.txt")));
}

fn example(file: &Path) -> &str {
    file.file_stem().unwrap().to_str().unwrap()
}

fn check(file: &Path) -> Result<(), String> {
    let recorded = fs::read_to_string(file).unwrap();
    let arguments = recorded.lines().next().and_then(|line| line.strip_prefix("$ "));
    let output = run(example(file), arguments.unwrap_or_default())?;
    let printed = arguments.map(|arguments| format!("$ {arguments}\n")).unwrap_or_default() + &output;
    if env::var_os("JSIM_RECORD").is_some() {
        return fs::write(file, printed).map_err(|error| error.to_string());
    }
    if printed.lines().eq(recorded.lines()) {
        return Ok(());
    }
    let line = printed.lines().zip(recorded.lines()).take_while(|(new, old)| new == old).count();
    let (old, new) = (recorded.lines().nth(line), printed.lines().nth(line));
    Err(format!("line {} differs\n  recorded: {old:?}\n  printed:  {new:?}", line + 1))
}

/// Goes through cargo, since `cargo test --test examples` does not build the examples.
fn run(example: &str, arguments: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO"))
        .current_dir(ROOT)
        .args(["run", "--quiet", "--example", example])
        .args((!cfg!(debug_assertions)).then_some("--release"))
        .arg("--")
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    if !output.status.success() {
        return Err(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8(output.stdout).unwrap())
}
