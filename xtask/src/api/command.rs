//! The command's interface, as its help gives it. The hidden spellings of flags are in tok-cli's tests.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::process;

/// What the release's command printed.
const RELEASED: &str = include_str!("../../released/help.txt");

/// What the release's help promised, and that of the command at `tok` doesn't.
pub fn breaks(tok: &Path) -> Result<Vec<String>> {
    let mut help = String::new();
    for call in RELEASED.lines().filter_map(|line| line.strip_prefix("$ tok ")) {
        // A command that is gone prints nothing, and so loses all its facts.
        let page = process::output(Command::new(tok).args(call.split(' '))).unwrap_or_default();
        help += &format!("$ tok {call}\n{page}\n");
    }
    Ok(facts(RELEASED).difference(&facts(&help)).map(|fact| format!("no longer so: {fact}")).collect())
}

/// What a script may rely on: each command's required arguments, its flags with their values and defaults, and
/// the mutators with theirs.
fn facts(help: &str) -> BTreeSet<String> {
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
            add(format!("is called as {}", usage.trim_end()));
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
    use super::{RELEASED as HELP, facts};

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
            ("--unreachable", "--lost"),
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
