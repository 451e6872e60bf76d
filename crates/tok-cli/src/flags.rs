//! Between the command's flags and the libraries' names for the same options.

use tok::batch::Side;

use crate::exit::Usage;

/// The flag among `A` for a library's option. It may be in the singular, or start with `no-`.
pub fn flag<A: clap::Args>(option: &str) -> String {
    let usual = option.replace('_', "-");
    let spellings = [usual.clone(), usual.trim_end_matches('s').to_owned(), format!("no-{usual}")];
    let command = A::augment_args(clap::Command::new("tok"));
    let exists = |name: &&String| command.get_arguments().any(|argument| argument.get_long() == Some(name));
    format!("--{}", spellings.iter().find(exists).unwrap_or(&usual))
}

/// A library's refusal of the options `A`, with their flags.
pub fn usage<A: clap::Args>(error: impl Into<tok::Error>) -> Usage {
    Usage(match error.into() {
        tok::Error::Choice(error) => error.worded(flag::<A>),
        tok::Error::Split(tok::pretokenize::Error::Choice(error)) => error.worded(flag::<A>),
        error => error.to_string(),
    })
}

/// An end of a row.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum End {
    Left,
    Right,
}

impl From<End> for Side {
    fn from(end: End) -> Self {
        match end {
            End::Left => Self::Left,
            End::Right => Self::Right,
        }
    }
}

/// A value as it was typed.
pub fn name(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
