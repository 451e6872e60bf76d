//! Between the command's flags and the libraries' names for the same options.

use crate::exit::Usage;

/// A library's complaint about the options `A`. Each field that it names in backticks becomes its flag, which may
/// be in the singular or start with `no-`.
pub fn usage<A: clap::Args>(complaint: impl ToString) -> Usage {
    let mut message = complaint.to_string();
    for flag in A::augment_args(clap::Command::new("tok")).get_arguments().filter_map(clap::Arg::get_long) {
        let field = flag.replace('-', "_");
        for field in [&field, &format!("{field}s"), field.trim_start_matches("no_")] {
            message = message.replace(&format!("`{field}`"), &format!("--{flag}"));
        }
    }
    Usage(message)
}

/// A value as it was typed.
pub fn name(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
