//! Recognizes the stages that end a SentencePiece-style pipeline: each space is written as a marker such as `▁`, one is
//! perhaps put in front, and the text is perhaps cut before each.

use tok_pretokenize::Splitter;

use super::report::Reason;
use super::stage::Stage;

pub(super) struct Escaping {
    /// They give the same text with spaces for markers, but for those markers that the text itself had.
    pub(super) before: Vec<Stage>,
    pub(super) marker: char,
    pub(super) splitter: Option<Splitter>,
}

impl Escaping {
    pub(super) fn of(stages: &[Stage]) -> Result<Self, Reason> {
        let (stages, splitter) = match stages {
            [rest @ .., Stage::Split(splitter)] => (rest, Some(splitter.clone())),
            _ => (stages, None),
        };
        let (stages, prefix) = match stages {
            [rest @ .., Stage::Prefix(prefix)] => (rest, Some(prefix)),
            _ => (stages, None),
        };
        let no_marker = "the stages don't end with writing spaces as a marker";
        let [earlier @ .., Stage::Rewrite(escape)] = stages else { return Err(no_marker) };
        let (unescaped, marker) = escape.before_escaping().ok_or(no_marker)?;
        if prefix.is_some_and(|prefix| prefix.with != marker || prefix.unless != [marker; 2]) {
            return Err(no_marker);
        }
        // A space in front becomes the marker that the prefix would have been.
        let prefix = prefix.map(|prefix| Stage::prefix(' ', [' ', marker], prefix.only_first));
        let before =
            earlier.iter().cloned().chain(unescaped.into_iter().map(Stage::Rewrite)).chain(prefix).collect();
        Ok(Self { before, marker, splitter })
    }
}
