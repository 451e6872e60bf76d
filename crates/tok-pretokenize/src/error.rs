//! What can go wrong when building or running a splitter.

/// An error from building or running a splitter.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A regular expression doesn't compile.
    #[error("the pattern `{pattern}` is not valid: {reason}")]
    Pattern {
        /// The pattern as given.
        pattern: String,
        /// What is wrong, and where.
        reason: String,
    },
    /// The regex engine gave up, as it does at about a million repeats of one element.
    #[error("the pattern `{pattern}` cannot be matched on the text after byte {at}: {reason}")]
    Match {
        /// The pattern as given.
        pattern: String,
        /// The end of the last match.
        at: usize,
        /// The engine's limit that was reached.
        reason: String,
    },
    /// A word tokenizer's rule, or a file of them, is wrong.
    #[error("{place}: {reason}")]
    Rule {
        /// The rule at fault, such as `suffixes[3]`.
        place: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Pieces of no characters were asked for.
    #[error("a fixed-length splitter needs a length of at least 1")]
    ZeroLength,
    /// A user's splitter returned a range that is out of order or not on character boundaries.
    #[error(
        "a splitter returned {start}..{end}, which is out of order or not a slice of its {len}-byte text"
    )]
    Range {
        /// The start of the range.
        start: usize,
        /// The end of the range.
        end: usize,
        /// The length of the text.
        len: usize,
    },
    /// A user's splitter failed.
    #[error("{0}")]
    Custom(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The options that a user chose for a word tokenizer are wrong.
    #[error(transparent)]
    Choice(#[from] ChoiceError),
}

/// What is wrong with a user's options for a word tokenizer.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.worded(|option| format!("`{option}`")))]
#[non_exhaustive]
pub enum ChoiceError {
    /// An option, and what is wrong with it.
    Invalid(&'static str, String),
    /// An option, the start of a sentence about it, and the other option that ends that sentence.
    Needs(&'static str, String, &'static str),
    /// An option, and the rules that it is for.
    OnlyForRules(&'static str, String),
}

impl ChoiceError {
    /// The message, with each option as `name` spells it. A command gives its flags here.
    pub fn worded(&self, name: impl Fn(&str) -> String) -> String {
        match self {
            Self::Invalid(option, reason) => format!("{}: {reason}", name(option)),
            Self::Needs(option, reason, needed) => format!("{}: {reason} {}", name(option), name(needed)),
            Self::OnlyForRules(option, rules) => {
                format!("{}: it is for {} {rules}", name(option), name("rules"))
            }
        }
    }
}

/// Why a splitter can't be compiled into an automaton.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("the pattern is not valid")]
    Invalid,
    #[error("it has {0}")]
    Construct(&'static str),
    #[error("its automaton would have too many states")]
    TooLarge,
}
