//! Whether a token ends a sentence, given the token after it.

use super::{Punkt, tokens};
use crate::words::chars::{is_digit, is_word};

// How a word has been seen: capitalized or not, and at a sentence's start, inside one, or where that is unknown.
const CAPITAL_INSIDE: u8 = 1 << 2;
const CAPITAL: u8 = 0b111 << 1;
const SMALL_AT_START: u8 = 1 << 4;
pub(super) const SMALL_INSIDE: u8 = 1 << 5;
const SMALL: u8 = 0b111 << 4;

/// What stands for any number in the model.
const NUMBER: &str = "##number##";

/// What a token is when it is taken alone.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    End,
    Abbreviation,
    Ellipsis,
    Other,
}

fn lowercase<'a>(word: &'a str, buffer: &'a mut String) -> &'a str {
    if word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return word;
    }
    if word.is_ascii() {
        word.clone_into(buffer);
        buffer.make_ascii_lowercase();
    } else {
        *buffer = word.to_lowercase();
    }
    buffer
}

/// How the model spells a token.
fn spelling<'a>(token: &'a str, drops_period: bool, buffer: &'a mut String) -> &'a str {
    let unsigned = token.strip_prefix('-').unwrap_or(token);
    let digits = unsigned.strip_prefix(['.', ',']).unwrap_or(unsigned);
    if digits.starts_with(is_digit) && digits.chars().all(|c| is_digit(c) || matches!(c, ',' | '.' | '-')) {
        return NUMBER;
    }
    lowercase(
        token.strip_suffix('.').filter(|rest| drops_period && !rest.is_empty()).unwrap_or(token),
        buffer,
    )
}

impl Punkt {
    /// Whether a sentence ends before the last token of `context`.
    pub(super) fn has_end(&self, context: &str, buffer: &mut String) -> bool {
        let mut tokens = tokens::all(context);
        let Some(mut token) = tokens.next() else { return false };
        tokens.any(|next| self.ends(std::mem::replace(&mut token, next), next, buffer))
    }

    fn kind(&self, token: &str, buffer: &mut String) -> Kind {
        match token.strip_suffix('.') {
            _ if matches!(token, "." | "?" | "!") => Kind::End,
            Some(word) if word.bytes().all(|byte| byte == b'.') => Kind::Ellipsis,
            Some(word) if !word.ends_with('.') => {
                let word = lowercase(word, buffer);
                let last_part = word.bytes().rposition(|byte| byte == b'-').map(|at| &word[at + 1..]);
                let is_known = [word].into_iter().chain(last_part).any(|it| self.abbreviations.contains(it));
                if is_known { Kind::Abbreviation } else { Kind::End }
            }
            _ => Kind::Other,
        }
    }

    fn ends(&self, token: &str, next: &str, buffer: &mut String) -> bool {
        let kind = self.kind(token, buffer);
        let Some(word) = token.strip_suffix('.') else { return kind == Kind::End };
        let mut letters = word.chars();
        let is_initial =
            letters.next().is_some_and(|c| is_word(c) && !is_digit(c)) && letters.next().is_none();
        let word = spelling(token, true, buffer);
        let (is_number, followers) = (word == NUMBER, self.collocations.get(word));
        if kind == Kind::End && followers.is_none() && !is_initial && !is_number {
            return true;
        }

        let next_ends = self.kind(next, buffer) == Kind::End;
        let next_word = spelling(next, next_ends, buffer);
        if followers.is_some_and(|followers| followers.contains(next_word)) {
            return false;
        }
        let seen = self.cases.get(next_word).copied().unwrap_or(0);
        let (is_capital, is_small) =
            (next.starts_with(char::is_uppercase), next.starts_with(char::is_lowercase));
        let starts = is_capital && seen & SMALL != 0 && seen & CAPITAL_INSIDE == 0;
        let goes_on = matches!(next, ";" | ":" | "," | "." | "!" | "?")
            || is_small && (seen & CAPITAL != 0 || seen & SMALL_AT_START == 0);
        let is_name = is_capital && seen & SMALL == 0;
        match kind {
            Kind::End => !((is_initial || is_number) && goes_on || is_initial && is_name),
            Kind::Other => false,
            _ => !is_initial && (starts || is_capital && self.starters.contains(next_word)),
        }
    }
}
