//! The four Unicode normalization forms (UAX #15), with each output character traced to its source.
//!
//! The data is unicode-normalization's. Its iterators don't say where a character came from, so the three
//! steps are spelled out here, and the tests compare them with those iterators.

use std::iter::once;
use std::ops::Range;
use std::sync::OnceLock;

use smallvec::SmallVec;
use unicode_normalization::{self as unicode, IsNormalized, UnicodeNormalization};

use crate::memo::{Memo, char_at, in_ranges};
use crate::source_map::Recorder;
use crate::tables::ASSIGNED_IN_V9;
use crate::writer::Writer;

/// A Unicode normalization form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Canonical decomposition, then composition: `C` and U+0327 become `Ç`.
    Nfc,
    /// Canonical decomposition: `Ç` becomes `C` and U+0327.
    Nfd,
    /// Compatibility decomposition, then composition: `ǆ` becomes `dž`.
    Nfkc,
    /// Compatibility decomposition: `ǆ` becomes `dz` and U+030C.
    Nfkd,
}

/// Which characters a normalization form knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnicodeVersion {
    /// The version of the unicode-normalization crate in the build: 17 or later.
    #[default]
    Current,
    /// Unicode 9, as in tokenizer.json. Later characters pass through untouched.
    V9,
}

/// Whether two texts are the same characters, however composed: `Ç` and `C` with U+0327 are.
pub fn canonically_equivalent(a: &str, b: &str) -> bool {
    a.nfd().eq(b.nfd())
}

/// Whether two texts are the same but for presentation: `①` and `1` are.
pub fn compatibility_equivalent(a: &str, b: &str) -> bool {
    a.nfkd().eq(b.nfkd())
}

/// A character on its way through the algorithm.
#[derive(Clone, Copy)]
struct Traced {
    c: char,
    class: u8,
    start: usize,
    end: usize,
}

type Buffer = SmallVec<[Traced; 32]>;

/// In the memo, in place of a combining class: the character fails the quick check.
const SUSPECT: u64 = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Forms {
    form: Form,
    version: UnicodeVersion,
    memo: &'static Memo,
}

impl Forms {
    pub(crate) fn composes(self) -> bool {
        matches!(self.form, Form::Nfc | Form::Nfkc)
    }

    pub(crate) fn new(form: Form, version: UnicodeVersion) -> Self {
        static MEMOS: [[OnceLock<Memo>; 4]; 2] = [const { [const { OnceLock::new() }; 4] }; 2];
        Self { form, version, memo: MEMOS[version as usize][form as usize].get_or_init(Memo::new) }
    }

    /// The plain twin: the whole algorithm, on all of `range`.
    pub(crate) fn apply_plain(&self, range: Range<usize>, writer: &mut Writer<'_, impl Recorder>) {
        let mut buffer = Buffer::new();
        self.decompose(writer.source(), range, &mut buffer);
        for marks in buffer.split_mut(|traced| traced.class == 0) {
            marks.sort_by_key(|traced| traced.class);
        }
        if self.composes() {
            self.compose(&mut buffer);
        }
        // Reordered marks widen each other's sources, so that neither starts nor ends go backwards.
        for i in (1..buffer.len()).rev() {
            buffer[i - 1].start = buffer[i - 1].start.min(buffer[i].start);
        }
        let mut end = 0;
        for traced in &buffer {
            end = traced.end.max(end);
            writer.replace(traced.start..end, traced.c.encode_utf8(&mut [0; 4]));
        }
    }

    /// Runs the algorithm only from the last stable character before a suspect one to the next after it.
    pub(crate) fn apply(&self, writer: &mut Writer<'_, impl Recorder>) {
        let text = writer.source();
        let class_of = |c| self.memo.get(c, |c| self.quick_check(c));
        let (mut position, mut stable, mut previous_class, mut next_try) = (0, 0, 0, 0);
        while let Some(c) = char_at(text, position) {
            if c.is_ascii() {
                position += 1;
                while text.as_bytes()[position..].first_chunk::<8>().is_some_and(all_ascii) {
                    position += 8;
                }
                (stable, previous_class) = (position - 1, 0);
                continue;
            }
            // Each try reads a whole chunk, so after one that fails the next waits until that is past.
            if self.form == Form::Nfc && position >= next_try {
                let skipped = nfc_stable_len(&text.as_bytes()[position..]);
                next_try = position + skipped + CHUNK;
                if let Some(last) = (position + 1..position + skipped).rfind(|&at| text.is_char_boundary(at))
                {
                    (position, previous_class) = (last, 0);
                    continue;
                }
            }
            let class = class_of(c);
            if class == 0 {
                stable = position;
            } else if class == SUSPECT || class < previous_class {
                let next_stable = text[position..].find(|c| class_of(c) == 0);
                position = next_stable.map_or(text.len(), |distance| position + distance);
                self.apply_plain(stable..position, writer);
                continue;
            }
            previous_class = class;
            position += c.len_utf8();
        }
    }

    /// The combining class of `c`, in this version of Unicode.
    pub(crate) fn combining_class(&self, c: char) -> u8 {
        match unicode::char::canonical_combining_class(c) {
            class if class != 0 && self.knows(c) => class,
            _ => 0,
        }
    }

    /// The full decomposition of one character.
    pub(crate) fn decompose_char(&self, c: char, mut emit: impl FnMut(char)) {
        match self.form {
            _ if !self.knows(c) => emit(c),
            Form::Nfc | Form::Nfd => unicode::char::decompose_canonical(c, emit),
            Form::Nfkc | Form::Nfkd => unicode::char::decompose_compatible(c, emit),
        }
    }

    /// Unicode never changes how an assigned character normalizes, so an old version is today's data with
    /// the newer characters left alone.
    fn knows(&self, c: char) -> bool {
        self.version == UnicodeVersion::Current || c < '\u{378}' || in_ranges(ASSIGNED_IN_V9, c)
    }

    fn quick_check(&self, c: char) -> u64 {
        let answer = match self.form {
            Form::Nfc => unicode::is_nfc_quick(once(c)),
            Form::Nfd => unicode::is_nfd_quick(once(c)),
            Form::Nfkc => unicode::is_nfkc_quick(once(c)),
            Form::Nfkd => unicode::is_nfkd_quick(once(c)),
        };
        if answer == IsNormalized::Yes { self.combining_class(c).into() } else { SUSPECT }
    }

    fn decompose(&self, text: &str, range: Range<usize>, buffer: &mut Buffer) {
        for (offset, whole) in text[range.clone()].char_indices() {
            let start = range.start + offset;
            let end = start + whole.len_utf8();
            self.decompose_char(whole, |c| {
                buffer.push(Traced { c, class: self.combining_class(c), start, end });
            });
        }
    }

    /// Joins each character to the last starter, unless a mark of its class or above stands between them.
    fn compose(&self, buffer: &mut Buffer) {
        let mut starter: Option<usize> = None;
        let mut kept = 0;
        for i in 0..buffer.len() {
            let next = buffer[i];
            if let Some(at) = starter
                && (at + 1 == kept || buffer[kept - 1].class < next.class)
                && let Some(c) = unicode::char::compose(buffer[at].c, next.c)
                && self.knows(c)
            {
                buffer[at] = Traced { c, end: buffer[at].end.max(next.end), ..buffer[at] };
                continue;
            }
            if next.class == 0 {
                starter = Some(kept);
            }
            buffer[kept] = next;
            kept += 1;
        }
        buffer.truncate(kept);
    }
}

const CHUNK: usize = 32;

/// How many bytes, in whole chunks, start only characters that NFC surely leaves alone.
fn nfc_stable_len(text: &[u8]) -> usize {
    let chunks = text.windows(CHUNK + 2).step_by(CHUNK).filter_map(<[u8]>::first_chunk::<{ CHUNK + 2 }>);
    let is_stable = |chunk: &&[u8; CHUNK + 2]| {
        (0..CHUNK).fold(true, |all, at| all & is_nfc_stable(chunk[at], chunk[at + 1], chunk[at + 2]))
    };
    chunks.take_while(is_stable).count() * CHUNK
}

/// Whether these bytes surely don't start a character that is a mark or fails the quick check. It has no branch, so that
/// the compiler can test a vector of bytes at once, and it knows only the large blocks that have few such characters.
#[inline(always)]
fn is_nfc_stable(first: u8, second: u8, third: u8) -> bool {
    let within = |byte: u8, from: u8, to: u8| byte.wrapping_sub(from) <= to - from;
    let tone_mark = (second == 0x80) & within(third, 0xAA, 0xAF);
    let voicing_mark = (second == 0x82) & within(third, 0x99, 0x9A);
    let (latin, cyrillic) = (first < 0xCC, within(first, 0xD0, 0xD1));
    let east_asian = within(first, 0xE3, 0xE9) & !((first == 0xE3) & (tone_mark | voicing_mark));
    let (hangul, full_width) = (within(first, 0xEB, 0xED), (first == 0xEF) & (second >= 0xBC));
    latin | cyrillic | east_asian | hangul | full_width
}

fn all_ascii(bytes: &[u8; 8]) -> bool {
    u64::from_ne_bytes(*bytes) & 0x8080_8080_8080_8080 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_skipped_passes_the_quick_check_and_is_no_mark() {
        let is_skipped = |c: &char| {
            let mut bytes = [0; 4];
            c.encode_utf8(&mut bytes);
            is_nfc_stable(bytes[0], bytes[1], bytes[2])
        };
        assert!(['é', 'я', '中', 'が', '。', '한', '，'].iter().all(is_skipped));
        for c in ('\0'..=char::MAX).filter(is_skipped) {
            assert_eq!(unicode::is_nfc_quick(once(c)), IsNormalized::Yes, "{c:?}");
            assert_eq!(unicode::char::canonical_combining_class(c), 0, "{c:?}");
        }
    }
}
