//! Splitters that give each character a role, and keep the runs of characters with one role.

use std::ops::Range;

use crate::class::{contains, is_word_char};
use crate::{Boundary, tables};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Runs {
    Whitespace,
    WordsAndSymbols,
    Bert,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Dropped,
    Word,
    Symbol,
    Alone,
}

impl Runs {
    #[inline]
    fn role(self, c: char) -> Role {
        let is_punctuation = || match c {
            '\0'..='\x7F' => c.is_ascii_punctuation(),
            // Cyrillic letters, kana, jamo and ideographs are spared the search.
            'Ѐ'..='ԯ' | 'ᄀ'..='ᇿ' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | '一'..='鿿' => false,
            _ => contains(tables::PUNCTUATION, c),
        };
        match self {
            _ if c.is_ascii_alphanumeric() => Role::Word,
            _ if c.is_whitespace() => Role::Dropped,
            Self::WordsAndSymbols if !is_word_char(c) => Role::Symbol,
            Self::Bert if is_punctuation() => Role::Alone,
            _ => Role::Word,
        }
    }

    pub(crate) fn treats_alike(self, a: char, b: char) -> bool {
        self.role(a) == self.role(b)
    }

    pub(crate) fn split(self, text: &str, out: &mut Vec<Range<usize>>) {
        let (mut start, mut current) = (0, Role::Dropped);
        for (at, role) in
            text.char_indices().map(|(at, c)| (at, self.role(c))).chain([(text.len(), Role::Dropped)])
        {
            if role != current || role == Role::Alone {
                if current != Role::Dropped {
                    out.push(start..at);
                }
                (start, current) = (at, role);
            }
        }
    }

    pub(crate) fn boundary(self, before: Option<char>, after: Option<char>) -> Boundary {
        match [before, after].map(|c| c.map(|c| self.role(c))) {
            [Some(Role::Dropped | Role::Alone), _] | [_, Some(Role::Dropped | Role::Alone)] => Boundary::Cut,
            [Some(before), Some(after)] if before == after => Boundary::Joined,
            [Some(_), Some(_)] => Boundary::Cut,
            _ => Boundary::Unknown,
        }
    }
}
