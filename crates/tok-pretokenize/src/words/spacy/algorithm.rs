//! The algorithm: cut at whitespace, peel affixes off each chunk, cut what is left at infixes, and then
//! put back together the exceptions that all this cut through.

use std::cmp::Reverse;
use std::ops::Range;

use super::explanation::{Explanation, Step};
use super::rules::Urls;
use super::{Spacy, url};
use crate::Error;
use crate::words::Word;
use crate::words::chars::{ascii_letters, is_re_space};

/// A token with or without its reason, so that reasons cost nothing unless they are asked for.
pub(super) trait Token<'text, 'rule> {
    fn new(word: Word<'text>, step: Step, rule: &'rule str) -> Self;
    fn word(&self) -> &Word<'text>;
}

impl<'text> Token<'text, '_> for Word<'text> {
    fn new(word: Self, _: Step, _: &str) -> Self {
        word
    }

    fn word(&self) -> &Self {
        self
    }
}

impl<'a> Token<'a, 'a> for Explanation<'a> {
    fn new(word: Word<'a>, step: Step, rule: &'a str) -> Self {
        Self { word, step: step.to_string(), rule }
    }

    fn word(&self) -> &Word<'a> {
        &self.word
    }
}

impl Spacy {
    pub(super) fn run<'text, 'rule, T: Token<'text, 'rule>>(
        &'rule self,
        text: &'text str,
        plain: bool,
        out: &mut Vec<T>,
    ) -> Result<(), Error> {
        let first = out.len();
        let mut cutter = Cutter { rules: self, text, plain, exceptions: true, suffixes: Vec::new(), out };
        cutter.chunks()?;
        cutter.restore_exceptions(first);
        Ok(())
    }

    /// Whether a match of an exception might run on from the last token of some whole chunks.
    pub(in crate::words) fn may_run_on(&self, text: &str) -> bool {
        let mut words: Vec<Word<'_>> = Vec::new();
        let out = &mut words;
        let cut =
            Cutter { rules: self, text, plain: false, exceptions: true, suffixes: Vec::new(), out }.chunks();
        cut.is_err() || words.last().is_none_or(|last| self.phrases.may_have(&last.text))
    }

    /// Notes how an exception looks once it is cut, if any rule can cut it.
    pub(super) fn add_phrase(&mut self, text: &str) -> Result<(), Error> {
        let is_cut = text.contains(' ')
            || self.prefixes.prefix(text)?.is_some()
            || self.suffixes.suffix(text)?.is_some()
            || self.infixes.infix(text, 0)?.is_some();
        if is_cut {
            let mut words: Vec<Word<'_>> = Vec::new();
            let out = &mut words;
            Cutter { rules: self, text, plain: true, exceptions: false, suffixes: Vec::new(), out }
                .chunks()?;
            self.phrases.insert(words.iter().map(|word| &word.text));
        }
        Ok(())
    }
}

struct Cutter<'text, 'rule, 'out, T> {
    rules: &'rule Spacy,
    text: &'text str,
    plain: bool,
    /// Whether exceptions apply.
    exceptions: bool,
    /// The current chunk's, outermost first.
    suffixes: Vec<(Range<usize>, &'rule str)>,
    out: &'out mut Vec<T>,
}

impl<'text, 'rule, T: Token<'text, 'rule>> Cutter<'text, 'rule, '_, T> {
    #[inline]
    fn emit(&mut self, range: Range<usize>, step: Step, rule: &'rule str) {
        if !range.is_empty() {
            self.out.push(T::new(Word::new(self.text, range), step, rule));
        }
    }

    /// Whitespace is a chunk too, except for one space after other text.
    fn chunks(&mut self) -> Result<(), Error> {
        let Spacy { prefixes, suffixes, infixes, .. } = self.rules;
        let affixes = [prefixes, suffixes, infixes];
        let skip_letters = !self.plain && affixes.iter().all(|affixes| affixes.spare_letters);
        let skip_spaces = !self.plain && affixes.iter().all(|affixes| affixes.spare_spaces);
        let (text, mut start) = (self.text, 0);
        while start < text.len() {
            let rest = &text[start..];
            let letters = ascii_letters(rest);
            let blank = letters == 0 && rest.starts_with(is_re_space);
            let after = match &rest[letters..] {
                after if blank => after.trim_start_matches(is_re_space),
                after if after.starts_with(' ') => after,
                after => after.trim_start_matches(|c| !is_re_space(c)),
            };
            let chunk = start..text.len() - after.len();
            start = chunk.end + usize::from(after.starts_with(' '));
            let spared = match blank {
                true => skip_spaces && text[chunk.clone()].is_ascii(),
                false => skip_letters && letters == chunk.len(),
            };
            if !spared {
                self.chunk(chunk)?;
            } else if !self.emit_exception(chunk.clone()) {
                self.emit(chunk, Step::Token, "");
            }
        }
        Ok(())
    }

    #[inline]
    fn exception(&self, range: Range<usize>) -> Option<(&'rule str, &'rule [usize])> {
        let (rules, text) = (self.rules, &self.text[range]);
        // Hashing a long chunk after each affix would take quadratic time.
        if !rules.exception_sieve.may_have(text) || text.len() > rules.longest_exception || !self.exceptions {
            return None;
        }
        rules.exceptions.get_key_value(text).map(|(text, lengths)| (&**text, &**lengths))
    }

    /// Emits `range` as an exception's tokens, if it is one.
    #[inline]
    fn emit_exception(&mut self, range: Range<usize>) -> bool {
        let mut start = range.start;
        let Some((rule, lengths)) = self.exception(range) else { return false };
        for (index, len) in lengths.iter().enumerate() {
            self.emit(start..start + len, Step::Exception(index + 1), rule);
            start += len;
        }
        true
    }

    fn is_token_match(&self, range: Range<usize>) -> Result<bool, Error> {
        let Some(regex) = &self.rules.token_match else { return Ok(false) };
        Ok(regex.find(&self.text[range], 0)?.is_some())
    }

    fn chunk(&mut self, chunk: Range<usize>) -> Result<(), Error> {
        let core = self.peel(chunk)?;
        if !core.is_empty() && !self.emit_exception(core.clone()) {
            self.core(core)?;
        }
        while let Some((range, rule)) = self.suffixes.pop() {
            self.emit(range, Step::Suffix, rule);
        }
        Ok(())
    }

    /// Takes a prefix and a suffix off in each round, until none is left or an exception shows.
    fn peel(&mut self, chunk: Range<usize>) -> Result<Range<usize>, Error> {
        let (rules, Range { mut start, mut end }) = (self.rules, chunk);
        while start < end && self.exception(start..end).is_none() && !self.is_token_match(start..end)? {
            let (prefix, prefix_rule) = rules.prefixes.prefix(&self.text[start..end])?.unwrap_or_default();
            let inner = start + prefix;
            if prefix > 0 && self.exception(inner..end).is_some() {
                self.emit(start..inner, Step::Prefix, prefix_rule);
                return Ok(inner..end);
            }
            if let Some((suffix, rule)) = rules.suffixes.suffix(&self.text[inner..end])? {
                self.suffixes.push((end - suffix..end, rule));
                end -= suffix;
                if self.exception(start..end).is_some() {
                    break;
                }
            } else if prefix == 0 {
                break;
            }
            self.emit(start..inner, Step::Prefix, prefix_rule);
            start = inner;
        }
        Ok(start..end)
    }

    /// Emits what has no affixes left.
    fn core(&mut self, range: Range<usize>) -> Result<(), Error> {
        let (rules, text) = (self.rules, &self.text[range.clone()]);
        if self.is_token_match(range.clone())? {
            self.emit(range, Step::TokenMatch, "");
            return Ok(());
        }
        let mut next = rules.infixes.infix(text, 0)?;
        // With no infix the token is the same either way, and only its reason differs.
        let is_url = (next.is_some() || self.plain)
            && match &rules.urls {
                Urls::None => false,
                Urls::Standard => url::is_url(text),
                Urls::Matching(regex) => regex.find(text, 0)?.is_some(),
            };
        if is_url {
            self.emit(range, Step::Url, "");
            return Ok(());
        }
        let mut start = range.start;
        while let Some((infix, rule)) = next {
            if infix.start > 0 {
                self.emit(start..range.start + infix.start, Step::Token, "");
                start = range.start + infix.end;
                self.emit(range.start + infix.start..start, Step::Infix, rule);
            }
            let Some(c) = text[infix.end..].chars().next() else { break };
            next = rules.infixes.infix(text, infix.end + if infix.is_empty() { c.len_utf8() } else { 0 })?;
        }
        self.emit(start..range.end, Step::Token, "");
        Ok(())
    }

    /// Finds exceptions among the tokens from `first` on, and cuts their text their way.
    fn restore_exceptions(&mut self, first: usize) {
        let (tokens, mut found) = (&self.out[first..], Vec::new());
        for start in 0..tokens.len() {
            let texts = tokens[start..].iter().map(|token| &*token.word().text);
            self.rules.phrases.prefixes(texts, |len| found.push(start..start + len));
        }
        if found.is_empty() {
            return;
        }
        // Longer matches go first. Even one that loses, or has a space inside, blocks those after it.
        found.sort_unstable_by_key(|span| (Reverse(span.len()), span.start));
        let mut taken = vec![false; tokens.len()];
        found.retain(|span| {
            let free = !taken[span.start] && !taken[span.end - 1];
            taken[span.clone()].fill(true);
            free
        });
        found.sort_unstable_by_key(|span| span.start);

        let ranges: Vec<_> = found
            .into_iter()
            .map(|span| (tokens[span.start].word().range.start..tokens[span.end - 1].word().range.end, span))
            .filter(|(range, _)| self.exception(range.clone()).is_some())
            .collect();
        let Some(mut done) = ranges.first().map(|(_, span)| span.start) else { return };
        let mut old = self.out.split_off(first + done).into_iter();
        for (range, span) in ranges {
            self.out.extend(old.by_ref().take(span.start - done));
            old.nth(span.len() - 1);
            self.emit_exception(range);
            done = span.end;
        }
        self.out.extend(old);
    }
}
