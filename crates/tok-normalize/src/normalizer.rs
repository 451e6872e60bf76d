//! [`Normalizer`]: the public face of the stages.

use std::borrow::Cow;
use std::sync::Arc;

use crate::by_char::Rule;
use crate::custom::Custom;
use crate::forms::Forms;
use crate::replace::Replace;
use crate::sentencepiece::SentencePiece;
use crate::stage::{self, Stage};
use crate::{
    BertOptions, Charsmap, Error, Form, Normalize, Properties, Scope, SentencePieceOptions, SourceMap,
    UnicodeVersion,
};

/// Rewrites text, in one stage or several. The default has none, and changes nothing.
///
/// ```
/// use tok_normalize::{Form, Normalizer};
///
/// let clean = Normalizer::sequence([Normalizer::form(Form::Nfkc), Normalizer::collapse_whitespace()]);
/// assert_eq!(clean.normalize(" ﬁve\u{a0} ①")?, "five 1");
/// # Ok::<(), tok_normalize::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Normalizer {
    stages: Vec<Stage>,
}

impl Normalizer {
    fn of(stage: Stage) -> Self {
        Self { stages: vec![stage] }
    }

    /// A normalization form of current Unicode.
    pub fn form(form: Form) -> Self {
        Self::form_in(form, UnicodeVersion::Current)
    }

    /// A normalization form as one version of Unicode has it.
    pub fn form_in(form: Form, version: UnicodeVersion) -> Self {
        Self::of(Stage::Form(Forms::new(form, version)))
    }

    /// Lowercases each character on its own, so a final `Σ` becomes `σ`.
    pub fn lowercase() -> Self {
        Self::of(Stage::by_char(Rule::Lowercase))
    }

    /// Drops the combining marks of Unicode 9 without decomposing, so `é` stays: tokenizer.json's
    /// `StripAccents`.
    pub fn strip_marks() -> Self {
        Self::of(Stage::by_char(Rule::DropMarks))
    }

    /// Turns `é` into `e`: decomposes, drops the nonspacing marks, and composes what is left, such as Hangul.
    pub fn strip_accents() -> Self {
        let drop_marks = Self::of(Stage::by_char(Rule::DropNonspacingMarks));
        Self::sequence([Self::form(Form::Nfd), drop_marks, Self::form(Form::Nfc)])
    }

    /// Turns each run of whitespace into one space, and drops it at both ends.
    pub fn collapse_whitespace() -> Self {
        Self::of(Stage::CollapseWhitespace)
    }

    /// BERT's clean-up. The spaces around a Han character map back to that character.
    pub fn bert(options: BertOptions) -> Self {
        Self::of(Stage::Chars(options.table(), options.stages().into()))
    }

    /// tokenizer.json's `Nmt`: drops most control characters, and turns line breaks and invisible characters
    /// into spaces.
    pub fn nmt() -> Self {
        Self::of(Stage::by_char(Rule::Nmt))
    }

    /// Drops whitespace at the chosen ends.
    pub fn strip(left: bool, right: bool) -> Self {
        Self::of(Stage::Strip { left, right })
    }

    /// Replaces each occurrence of `from`. Empty text stays empty.
    pub fn replace(from: &str, to: &str) -> Self {
        Self::of(Stage::Replace(Arc::new(Replace::literal(from, to))))
    }

    /// Replaces each match by `to`, taken literally. Empty text stays empty.
    ///
    /// The syntax is Oniguruma's, as in tokenizer.json, so `^` and `$` match at every line.
    ///
    /// # Errors
    /// If the pattern is not valid.
    pub fn replace_regex(pattern: &str, to: &str) -> Result<Self, Error> {
        Ok(Self::of(Stage::Replace(Arc::new(Replace::regex(pattern, to)?))))
    }

    /// [`replace_regex`](Self::replace_regex), but the pattern means whatever fancy-regex makes of it in its Oniguruma
    /// mode. Nothing is refused, so the matches may differ from Oniguruma's own.
    ///
    /// # Errors
    /// If the pattern is not valid.
    pub fn replace_unchecked_regex(pattern: &str, to: &str) -> Result<Self, Error> {
        Ok(Self::of(Stage::Replace(Arc::new(Replace::unchecked_regex(pattern, to)?))))
    }

    /// Puts `prefix` before any text that isn't empty. It maps back to the first character.
    pub fn prepend(prefix: &str) -> Self {
        Self::of(Stage::Prepend(prefix.into()))
    }

    /// Turns each byte into a character of GPT-2's printable alphabet: a space becomes `Ġ`.
    pub fn byte_level() -> Self {
        Self::of(Stage::by_char(Rule::ByteLevel))
    }

    /// Applies a charsmap grapheme by grapheme: tokenizer.json's `Precompiled`.
    pub fn charsmap(charsmap: Charsmap) -> Self {
        Self::of(Stage::Charsmap(charsmap))
    }

    /// The whole normalizer of a SentencePiece model. The space that it adds maps back to an empty range.
    pub fn sentencepiece(options: SentencePieceOptions) -> Self {
        Self::of(Stage::SentencePiece(Arc::new(SentencePiece::new(options))))
    }

    /// Runs each normalizer on the output of the one before.
    pub fn sequence(normalizers: impl IntoIterator<Item = Normalizer>) -> Self {
        Self { stages: normalizers.into_iter().flat_map(|normalizer| normalizer.stages).collect() }
    }

    /// `steps` with a form around them: before, because it can uncover capitals such as `ℌ`, and after, because they
    /// can undo it. With neither a form nor steps it is NFC.
    pub fn within_form(form: Option<Form>, steps: impl IntoIterator<Item = Normalizer>) -> Self {
        let steps = Vec::from_iter(steps);
        if steps.is_empty() {
            return Self::form(form.unwrap_or(Form::Nfc));
        }
        Self::sequence(form.map(Self::form).into_iter().chain(steps).chain(form.map(Self::form)))
    }

    /// A stage of your own.
    pub fn custom(stage: Arc<dyn Normalize>) -> Self {
        Self::of(Stage::Custom(Custom(stage)))
    }

    /// The same normalizer with every shortcut off: slow, and there to check the shortcuts against.
    pub fn plain(&self) -> Self {
        Self { stages: self.stages.iter().flat_map(Stage::plain).collect() }
    }

    /// What it promises. A sequence of several stages promises only [`Scope::Char`], and only if each of them does.
    pub fn properties(&self) -> Properties {
        match &self.stages[..] {
            [stage] => stage.properties(),
            stages if stages.iter().all(|stage| stage.properties().scope == Scope::Char) => {
                Properties::new(Scope::Char)
            }
            _ => Properties::default(),
        }
    }

    /// If the last thing that it does is to write each space as one character, such as `▁`: the normalizers that do all
    /// the rest, and that character. A tokenizer uses this to find the words while they still have plain spaces.
    pub fn before_escaping(&self) -> Option<(Vec<Self>, char)> {
        match &self.stages[..] {
            [Stage::SentencePiece(stage)] => {
                let (options, edit) = stage.before_escaping()?;
                Some((
                    options.map(Self::sentencepiece).into_iter().chain(edit.map(Self::custom)).collect(),
                    '▁',
                ))
            }
            _ if self.properties().scope == Scope::Literal(" ".into()) => {
                Some((Vec::new(), self.normalize(" ").ok()?.parse().ok()?))
            }
            _ => None,
        }
    }

    /// The normalized text, borrowed if no stage changed it.
    ///
    /// # Errors
    /// If a regular expression reaches its engine's limits, or a custom stage fails.
    pub fn normalize<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, Error> {
        let mut out = String::new();
        Ok(if self.normalize_into(text, &mut out)? { out.into() } else { text.into() })
    }

    /// Appends the normalized text to `out` and returns true; or returns false and leaves `out` alone, if no
    /// stage changed the text. An error leaves `out` alone too.
    ///
    /// # Errors
    /// As for [`normalize`](Self::normalize).
    pub fn normalize_into(&self, text: &str, out: &mut String) -> Result<bool, Error> {
        stage::run(&self.stages, text, out, &mut ())
    }

    /// The normalized text, and the map from it back to `text`.
    ///
    /// # Errors
    /// As for [`normalize`](Self::normalize).
    pub fn normalize_mapped<'a>(&self, text: &'a str) -> Result<(Cow<'a, str>, SourceMap), Error> {
        let (mut out, mut map) = (String::new(), SourceMap::default());
        let changed = self.normalize_mapped_into(text, &mut out, &mut map)?;
        Ok((if changed { out.into() } else { text.into() }, map))
    }

    /// [`normalize_into`](Self::normalize_into), which also resets and fills `map`. Its positions count from
    /// the start of what was appended. For unchanged text it maps each character to itself.
    ///
    /// # Errors
    /// As for [`normalize`](Self::normalize).
    pub fn normalize_mapped_into(
        &self,
        text: &str,
        out: &mut String,
        map: &mut SourceMap,
    ) -> Result<bool, Error> {
        map.reset(text);
        stage::run(&self.stages, text, out, map)
    }
}
