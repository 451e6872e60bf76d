//! BERT's normalizer: up to five simple stages, and the single pass that stands for them.

use std::sync::OnceLock;

use crate::by_char::{Chars, Rule, Table};
use crate::forms::{Form, Forms, UnicodeVersion};
use crate::stage::Stage;

/// The steps of [`Normalizer::bert`](crate::Normalizer::bert), in the order they run. All are on by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BertOptions {
    /// Drops control, format and private-use characters, and turns each whitespace character into a space.
    pub clean_text: bool,
    /// Puts a space on both sides of each Han character.
    pub pad_cjk: bool,
    /// Applies NFD and drops the nonspacing marks.
    pub strip_accents: bool,
    /// Lowercases each character.
    pub lowercase: bool,
}

impl Default for BertOptions {
    fn default() -> Self {
        Self { clean_text: true, pad_cjk: true, strip_accents: true, lowercase: true }
    }
}

impl BertOptions {
    /// The plain twin: one stage after another.
    pub(crate) fn stages(self) -> Vec<Stage> {
        let steps = [
            (self.clean_text, Stage::PlainChars(Rule::BertClean)),
            (self.pad_cjk, Stage::PlainChars(Rule::BertPadCjk)),
            (self.strip_accents, Stage::PlainForm(nfd())),
            (self.strip_accents, Stage::PlainChars(Rule::BertDropAccents)),
            (self.lowercase, Stage::PlainChars(Rule::Lowercase)),
        ];
        steps.into_iter().filter_map(|(on, stage)| on.then_some(stage)).collect()
    }

    pub(crate) fn table(self) -> &'static Table {
        static TABLES: [OnceLock<Table>; 16] = [const { OnceLock::new() }; 16];
        let flags = [self.clean_text, self.pad_cjk, self.strip_accents, self.lowercase];
        let index = flags.into_iter().fold(0, |index, flag| 2 * index + usize::from(flag));
        TABLES[index].get_or_init(|| Table::new(move |c| self.rewrite(c)))
    }

    /// All the steps on one character. Only NFD looks at neighbours, to reorder marks, and that shows only
    /// in the few marks that are not dropped afterwards. For those there is no answer.
    fn rewrite(self, c: char) -> Option<Chars> {
        let step = |on: bool, rule: Rule, chars: Chars| -> Chars {
            if on { chars.into_iter().flat_map(|c| rule.rewrite(c)).collect() } else { chars }
        };
        let mut chars = step(self.clean_text, Rule::BertClean, Chars::from_elem(c, 1));
        chars = step(self.pad_cjk, Rule::BertPadCjk, chars);
        if self.strip_accents {
            let nfd = nfd();
            let mut parts = Chars::new();
            chars.iter().for_each(|&c| nfd.decompose_char(c, |part| parts.push(part)));
            chars = step(true, Rule::BertDropAccents, parts);
            if chars.iter().any(|&c| nfd.combining_class(c) != 0) {
                return None;
            }
        }
        Some(step(self.lowercase, Rule::Lowercase, chars))
    }
}

fn nfd() -> Forms {
    Forms::new(Form::Nfd, UnicodeVersion::V9)
}
