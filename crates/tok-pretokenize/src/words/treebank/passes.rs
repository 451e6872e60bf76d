//! The Treebank rules as they are defined: passes that put spaces into the text, which is then cut at spaces.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use super::spelling::{CONTRACTIONS, is_closer, periods};
use crate::words::Word;
use crate::words::chars::{fold, is_digit, is_re_space, is_re_word, is_word, strip_folded};

/// What a rule does where it applies. Lengths are in bytes.
enum Edit {
    /// Sets so much text apart.
    Isolate(usize),
    /// Puts a space after so much text.
    Cut(usize),
    /// Sets two adjacent parts apart.
    Pair(usize, usize),
    /// Sets a quote apart and respells it.
    Quote(usize, &'static str),
}

pub(super) struct Passes {
    improved: bool,
    text: String,
    spare: String,
}

impl Passes {
    pub(super) fn new(improved: bool) -> Self {
        Self { improved, text: String::new(), spare: String::new() }
    }

    /// Appends the tokens in `range`, which has whitespace or nothing on either side.
    pub(super) fn run<'a>(&mut self, source: &'a str, range: Range<usize>, out: &mut Vec<Word<'a>>) {
        self.text.clear();
        self.text.reserve(range.len() + 64);
        self.spare.reserve(range.len() + 64);
        // Some rules tell a space from other whitespace, so the neighbours come along.
        self.text.extend(source[..range.start].chars().next_back());
        self.text.push_str(&source[range.clone()]);
        self.text.extend(source[range.end..].chars().next());

        let quoted = self.text.bytes().any(|byte| matches!(byte, b'"' | b'\'' | b'`' | 0x80..));
        if quoted {
            self.opening_quotes();
        }
        self.punctuation(range.end == source.len());
        self.text.insert(0, ' ');
        self.text.push(' ');
        if quoted {
            self.closing_quotes();
            self.clitics();
        }
        self.contractions();

        let mut at = range.start;
        for token in self.text.split(is_re_space).filter(|token| !token.is_empty()) {
            let rest = source[at..].trim_start_matches(is_re_space);
            let start = source.len() - rest.len();
            at = start + if rest.starts_with('"') { 1 } else { token.len() };
            let text = match token {
                "``" => "``",
                "''" => "''",
                _ => &source[start..at],
            };
            out.push(Word { text: Cow::Borrowed(text), range: start..at });
        }
    }

    /// Offers `rule` the text before and from each byte that `starts` accepts, which must begin a character.
    #[inline]
    fn pass(&mut self, starts: impl Fn(u8) -> bool, mut rule: impl FnMut(&str, &str) -> Option<Edit>) {
        let (text, out) = (self.text.as_str(), &mut self.spare);
        out.clear();
        let (mut copied, mut at) = (0, 0);
        while let Some(distance) = text.as_bytes()[at..].iter().position(|&byte| starts(byte)) {
            at += distance;
            let (before, rest) = text.split_at(at);
            let Some(edit) = rule(before, rest) else {
                at += 1;
                continue;
            };
            out.push_str(&text[copied..at]);
            let (len, parts): (usize, &[&str]) = match edit {
                Edit::Isolate(len) => (len, &["", &rest[..len]]),
                Edit::Cut(len) => (len, &[&rest[..len]]),
                Edit::Pair(left, len) => (len, &["", &rest[..left], &rest[left..len]]),
                Edit::Quote(len, spelling) => (len, &["", spelling]),
            };
            for part in parts {
                out.push_str(part);
                out.push(' ');
            }
            (copied, at) = (at + len, at + len.max(1));
        }
        if !out.is_empty() {
            out.push_str(&text[copied..]);
            mem::swap(&mut self.text, &mut self.spare);
        }
    }

    /// Sets apart each of some characters outside ASCII.
    fn isolate_wide(&mut self, chars: &[char]) {
        self.pass(
            |byte| byte >= 0xC0,
            |_, rest| rest.chars().next().filter(|c| chars.contains(c)).map(|c| Edit::Isolate(c.len_utf8())),
        );
    }

    fn isolate_double(&mut self, double: &str) {
        let first = double.as_bytes()[0];
        self.pass(|byte| byte == first, |_, rest| rest.starts_with(double).then_some(Edit::Isolate(2)));
    }

    fn opening_quotes(&mut self) {
        if self.improved {
            self.isolate_wide(&['«', '“', '‘', '„']);
            let run = |rest: &str| rest.len() - rest.trim_start_matches('`').len();
            self.pass(|byte| byte == b'`', |_, rest| Some(Edit::Isolate(run(rest))));
        }
        if self.text.starts_with('"') {
            self.text.replace_range(..1, "``");
        }
        self.isolate_double("``");
        self.pass(
            |byte| matches!(byte, b'"' | b'\''),
            |before, rest| {
                let quote = ["\"", "''"].into_iter().find(|quote| rest.starts_with(quote))?;
                before.ends_with([' ', '(', '[', '{', '<']).then_some(Edit::Quote(quote.len(), "``"))
            },
        );
        if self.improved {
            let is_clitic = |word: &str| {
                let mut endings = ["re", "ve", "ll", "m", "t", "s", "d", "n"].into_iter();
                endings.any(|ending| {
                    strip_folded(word, ending, fold).is_some_and(|end| !end.starts_with(is_word))
                })
            };
            self.pass(
                |byte| byte == b'\'',
                |before, rest| {
                    let opens = !before.ends_with(is_word) && rest[1..].starts_with(is_word);
                    (opens && !is_clitic(&rest[1..])).then_some(Edit::Cut(1))
                },
            );
        }
    }

    fn punctuation(&mut self, ends_text: bool) {
        let improved = self.improved;
        if ends_text && improved {
            self.last_period();
        }
        // The character after a comma or colon is used up, even if it is another.
        let mut used = None;
        self.pass(
            |byte| matches!(byte, b',' | b':'),
            |before, rest| {
                (used != Some(before.len()) && !rest[1..].starts_with(is_digit)).then(|| {
                    used = Some(before.len() + 1);
                    Edit::Isolate(1)
                })
            },
        );
        self.pass(|byte| byte == b'.', |_, rest| periods(rest, improved).map(Edit::Isolate));
        self.pass(
            |byte| matches!(byte, b';' | b'@' | b'#' | b'$' | b'%' | b'&' | b'?' | b'!'),
            |_, _| Some(Edit::Isolate(1)),
        );
        if improved {
            self.isolate_wide(&['‒', '–', '—', '―']);
        } else if ends_text {
            self.last_period();
        }
        self.pass(
            |byte| byte == b'\'',
            |before, rest| {
                (before.ends_with(|c| c != '\'') && rest.starts_with("' ")).then_some(Edit::Cut(0))
            },
        );
        self.pass(
            |byte| {
                matches!(byte, b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>')
                    || improved && byte == b'*'
            },
            |_, _| Some(Edit::Isolate(1)),
        );
        self.isolate_double("--");
    }

    fn last_period(&mut self) {
        let trimmed = self.text.trim_end();
        let before = trimmed.trim_end_matches(|c| is_closer(c, self.improved)).strip_suffix('.');
        let Some(at) = before.filter(|before| before.ends_with(|c| c != '.')).map(str::len) else { return };
        self.text.truncate(trimmed.len());
        self.text.push(' ');
        self.text.replace_range(at..=at, if self.improved { " . " } else { " ." });
    }

    fn closing_quotes(&mut self) {
        if self.improved {
            self.isolate_wide(&['»', '”', '’']);
        }
        self.isolate_double("''");
        self.pass(|byte| byte == b'"', |_, _| Some(Edit::Quote(1, "''")));
    }

    fn clitics(&mut self) {
        let improved = self.improved;
        for endings in [
            &["'s", "'S", "'m", "'M", "'d", "'D", "'"][..],
            &["'ll", "'LL", "'re", "'RE", "'ve", "'VE", "n't", "N'T"],
        ] {
            self.pass(
                |byte| matches!(byte, b'\'' | b'n' | b'N'),
                |before, rest| {
                    let mut ends = endings.iter().filter_map(|ending| rest.strip_prefix(ending));
                    let applies = rest.bytes().take(2).any(|byte| byte == b'\'')
                        && !before.ends_with(['\'', ' '])
                        && ends.any(|end| end.starts_with(|c| is_blank(c, improved)));
                    applies.then_some(Edit::Cut(0))
                },
            );
        }
    }

    fn contractions(&mut self) {
        let improved = self.improved;
        let fold = |c| if c == 'ı' { 'i' } else { fold(c) };
        let mut present = [false; 256];
        self.text.chars().for_each(|c| present[(fold(c) as usize).min(255)] = true);
        for (left, right) in CONTRACTIONS {
            if !left.bytes().chain(right.bytes()).all(|byte| present[usize::from(byte)]) {
                continue;
            }
            let first = left.as_bytes()[0];
            self.pass(
                |byte| byte.to_ascii_lowercase() == first,
                |before, rest| {
                    let middle = strip_folded(rest, left, fold)?;
                    let after = strip_folded(middle, right, fold)?;
                    let starts = match left {
                        "'t" => before.ends_with(|c| is_blank(c, improved)),
                        _ => !before.ends_with(is_re_word),
                    };
                    let ends = match left {
                        "wan" => after.starts_with(is_re_space),
                        _ => !after.starts_with(is_re_word),
                    };
                    (starts && ends)
                        .then_some(Edit::Pair(rest.len() - middle.len(), rest.len() - after.len()))
                },
            );
        }
    }
}

/// Whether the last passes see a space in `c`.
fn is_blank(c: char, improved: bool) -> bool {
    c == ' ' || improved && c.is_whitespace()
}
