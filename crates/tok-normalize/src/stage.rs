//! The list of stages, and how one or several of them run.

use std::cell::Cell;
use std::sync::Arc;

use crate::by_char::{Rule, Table};
use crate::custom::Custom;
use crate::forms::Forms;
use crate::replace::Replace;
use crate::sentencepiece::SentencePiece;
use crate::source_map::Recorder;
use crate::writer::Writer;
use crate::{Charsmap, Error, Properties, Scope, by_grapheme, whitespace};

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    Form(Forms),
    PlainForm(Forms),
    /// A table, and the plain stages that it stands for.
    Chars(&'static Table, Arc<[Stage]>),
    PlainChars(Rule),
    Charsmap(Charsmap),
    PlainCharsmap(Charsmap),
    SentencePiece(Arc<SentencePiece>),
    PlainSentencePiece(Arc<SentencePiece>),
    Strip {
        left: bool,
        right: bool,
    },
    CollapseWhitespace,
    Prepend(Arc<str>),
    Replace(Arc<Replace>),
    Custom(Custom),
}

impl Stage {
    pub(crate) fn by_char(rule: Rule) -> Self {
        Self::Chars(rule.table(), Arc::new([Self::PlainChars(rule)]))
    }

    pub(crate) fn properties(&self) -> Properties {
        let scope = match self {
            Self::Form(forms) | Self::PlainForm(forms) if forms.composes() => Scope::Combining,
            Self::Form(_) | Self::PlainForm(_) => Scope::Char,
            Self::Chars(_, plain) => {
                // The padding of a later step would depend on what the earlier ones make of the character.
                let mut rules =
                    plain.iter().skip_while(|step| matches!(step, Self::PlainChars(Rule::BertClean)));
                let pads_ideographs = rules.next().is_some_and(|step| step.properties().pads_ideographs);
                return Properties { scope: Scope::Char, pads_ideographs };
            }
            Self::PlainChars(rule) => {
                return Properties { scope: Scope::Char, pads_ideographs: rule.pads_ideographs() };
            }
            Self::Charsmap(map) | Self::PlainCharsmap(map)
                if b" \t\n\r".iter().any(|&byte| map.joins(byte)) =>
            {
                Scope::Text
            }
            Self::Charsmap(_) | Self::PlainCharsmap(_) => Scope::Grapheme,
            Self::SentencePiece(stage) | Self::PlainSentencePiece(stage) => stage.scope(),
            Self::Strip { .. } | Self::CollapseWhitespace | Self::Prepend(_) => Scope::Spacing,
            Self::Replace(replace) => replace.scope(),
            Self::Custom(custom) => return custom.0.properties(),
        };
        Properties::new(scope)
    }

    /// The same work with no shortcut.
    pub(crate) fn plain(&self) -> Vec<Self> {
        match self {
            Self::Form(forms) => vec![Self::PlainForm(*forms)],
            Self::Chars(_, plain) => plain.to_vec(),
            Self::Charsmap(map) => vec![Self::PlainCharsmap(map.clone())],
            Self::SentencePiece(stage) => vec![Self::PlainSentencePiece(stage.clone())],
            other => vec![other.clone()],
        }
    }

    /// Appends the result to `out`, unless the text stays as it is or there is an error.
    fn run(&self, text: &str, out: &mut String, recorder: &mut impl Recorder) -> Result<bool, Error> {
        let mut writer = Writer::new(text, out, recorder);
        let mut outcome = Ok(());
        match self {
            Self::Form(forms) => forms.apply(&mut writer),
            Self::PlainForm(forms) => forms.apply_plain(0..text.len(), &mut writer),
            Self::Chars(table, plain) => {
                if table.apply(&mut writer).is_none() {
                    writer.discard();
                    return run(plain, text, out, recorder);
                }
            }
            Self::PlainChars(rule) => rule.apply_plain(&mut writer),
            Self::Charsmap(map) => by_grapheme::apply(map, &mut writer),
            Self::PlainCharsmap(map) => by_grapheme::apply_plain(map, 0..text.len(), &mut writer),
            Self::SentencePiece(stage) => stage.apply(true, &mut writer),
            Self::PlainSentencePiece(stage) => stage.apply(false, &mut writer),
            Self::Strip { left, right } => whitespace::strip(*left, *right, &mut writer),
            Self::CollapseWhitespace => whitespace::collapse(&mut writer),
            Self::Prepend(prefix) => whitespace::prepend(prefix, &mut writer),
            Self::Replace(replace) => outcome = replace.apply(&mut writer),
            Self::Custom(custom) => outcome = custom.apply(&mut writer),
        }
        match outcome {
            Ok(()) => Ok(writer.finish()),
            Err(error) => {
                writer.discard();
                Err(error)
            }
        }
    }
}

/// Runs the stages in order, and appends the result to `out` if any of them changed the text.
#[inline]
pub(crate) fn run(
    stages: &[Stage],
    text: &str,
    out: &mut String,
    recorder: &mut impl Recorder,
) -> Result<bool, Error> {
    match stages {
        [stage] => stage.run(text, out, recorder),
        _ => run_sequence(stages, text, out, recorder),
    }
}

thread_local! {
    /// Holds text between stages. It is taken out while in use, so a nested run simply starts without it.
    static SCRATCH: Cell<[String; 2]> = const { Cell::new([String::new(), String::new()]) };
}

/// One long document shouldn't pin its size in memory for the life of the thread.
const MAX_SCRATCH_BYTES: usize = 1 << 20;

fn run_sequence(
    stages: &[Stage],
    text: &str,
    out: &mut String,
    recorder: &mut impl Recorder,
) -> Result<bool, Error> {
    let [mut current, mut next] = SCRATCH.try_with(Cell::take).unwrap_or_default();
    let mut changed = false;
    for stage in stages {
        next.clear();
        if stage.run(if changed { &current } else { text }, &mut next, recorder)? {
            std::mem::swap(&mut current, &mut next);
            changed = true;
        }
    }
    if changed {
        out.push_str(&current);
    }
    if current.capacity() + next.capacity() <= MAX_SCRATCH_BYTES {
        // This fails only while the thread is ending, when there is nothing to keep them for.
        let _ = SCRATCH.try_with(|scratch| scratch.set([current, next]));
    }
    Ok(changed)
}
