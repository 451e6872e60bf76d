//! The command's interface, as its help gives it. The hidden spellings of flags are in tok-cli's tests.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process;

/// Every page of help, and the list of mutators.
pub fn help() -> Result<String> {
    let program = process::build_tok("dev")?;
    let tok = |args: &[&str]| process::output(Command::new(&program).args(args));
    let top = tok(&["--help"])?;
    let listed = top.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let mut pages = vec![format!("$ tok --help\n{top}")];
    for args in commands.map(|name| [name, "--help"]).chain([["mutate", "--list"]]) {
        pages.push(format!("$ tok {}\n{}", args.join(" "), tok(&args)?));
    }
    ensure!(pages.len() > 2, "`tok --help` lists no commands");
    Ok(pages.join("\n").lines().flat_map(|line| [line.trim_end(), "\n"]).collect())
}

/// What a script may rely on: each command's required arguments, its flags with their values and defaults, and
/// the mutators with theirs.
pub fn facts(help: &str) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for page in format!("\n{help}").split("\n$ ").skip(1) {
        let (call, text) = page.split_once('\n').unwrap_or_default();
        match call.strip_suffix(" --help") {
            Some(command) => flags(text, |fact| _ = facts.insert(format!("`{command}` {fact}"))),
            None => mutators(text, |fact| _ = facts.insert(format!("the mutator {fact}"))),
        }
    }
    facts
}

fn flags(page: &str, mut add: impl FnMut(String)) {
    let mut flag = "";
    for line in page.lines() {
        let text = line.trim_start();
        if let Some(usage) = line.strip_prefix("Usage: ") {
            add(format!("is called as {usage}"));
        } else if text.starts_with('-') && line.len() - text.len() <= "  -t, ".len() {
            let spelling = text.split("  ").next().unwrap_or_default();
            let (names, value) = spelling.split_at(spelling.find(['<', '[']).unwrap_or(spelling.len()));
            let value = match value.chars().next() {
                Some('<') => "a value",
                Some(_) => "a value after =, or none",
                None => "no value",
            };
            flag = names.rsplit(", ").next().unwrap_or_default().trim();
            names.split(", ").for_each(|name| add(format!("has {} for {flag}, with {value}", name.trim())));
        }
        let noted = |key| Some(line.split_once(key)?.1.split_once(']')?.0);
        let listed = text.strip_prefix("- ").and_then(|item| item.split(':').next());
        for value in noted("[possible values: ").into_iter().flat_map(|list| list.split(", ")).chain(listed) {
            add(format!("takes {flag} {value}"));
        }
        // A default with a space in it is prose, which may be reworded.
        if let Some(default) = noted("[default: ").filter(|default| !default.contains(' ')) {
            add(format!("has {default} as the default of {flag}"));
        }
    }
}

fn mutators(list: &str, mut add: impl FnMut(String)) {
    let (mut name, mut is_first) = ("", true);
    for line in list.lines().filter(|line| !line.is_empty()) {
        if !line.starts_with(' ') {
            (name, is_first) = (line.split(", ").next().unwrap_or_default(), true);
            line.split(", ").for_each(|alias| add(format!("{name} is called {alias}")));
        } else if let Some(parameter) = line.strip_prefix("      ").and_then(|line| line.split(' ').next()) {
            // The first may be given without its name.
            add(format!("{name} takes {parameter}{}", if is_first { " first" } else { "" }));
            is_first = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::facts;

    const HELP: &str = include_str!("../../api/help.txt");

    #[test]
    fn each_kind_of_break_loses_a_fact() {
        for (from, to) in [
            ("--lossy", "--lenient"),
            ("--lossy", "--lossy <HOW>"),
            ("-t, --tokenizer", "    --tokenizer"),
            ("--offsets[=<UNIT>]", "--offsets <UNIT>"),
            ("[default: o200k_base]", "[default: cl100k_base]"),
            ("values: bytes, chars", "values: bytes"),
            ("- lines:", "- rows:"),
            ("Usage: tok count [OPTIONS]", "Usage: tok count [OPTIONS] --out <FILE>"),
            ("$ tok chars --help", "$ tok letters --help"),
            ("turn_shuffle, shuffle_turns", "turn_shuffle"),
            ("count=2", "count=3"),
        ] {
            assert!(!facts(HELP).is_subset(&facts(&HELP.replace(from, to))), "{from} to {to}");
        }
    }

    #[test]
    fn additions_and_new_wording_lose_none() {
        let changed =
            HELP.replace("values: bytes, chars", "values: bytes, chars, units").replace("Print", "Show");
        assert!(facts(HELP).is_subset(&facts(&changed)));
    }
}
