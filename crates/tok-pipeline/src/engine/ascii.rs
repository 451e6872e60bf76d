//! What all the stages between the raw-word cache and the model come to for a plain ASCII word: a table from byte to
//! byte, and perhaps a marker in front. Most misses are such words, and a walk through the stages costs as much as
//! tokenizing them.

use tok_normalize::Normalizer;

use super::misses::Pieces;
use crate::spec::{self, Pattern, Prepend, Spec, Splitter};

pub(super) struct AsciiWords {
    /// What each byte becomes, or 0 if a word with that byte isn't plain.
    bytes: [u8; 256],
    marker: Option<char>,
}

impl AsciiWords {
    /// For a pipeline whose cache is in front of everything, so that no normalizer reads across whitespace.
    pub(super) fn new(spec: &Spec, normalizers: &[Normalizer]) -> Option<Self> {
        // The bytes that the splitters never cut between.
        let (stays_whole, marker): (fn(&u8) -> bool, _) = match spec.splitters[..] {
            [Splitter::Whitespace] => (u8::is_ascii_graphic, None),
            [Splitter::Bert | Splitter::WordsAndSymbols] => (u8::is_ascii_alphanumeric, None),
            [Splitter::Whitespace, Splitter::Metaspace { marker, prepend, .. }] if !marker.is_ascii() => {
                (u8::is_ascii_graphic, (prepend == Prepend::Always).then_some(marker))
            }
            _ => return None,
        };
        // On printable ASCII these normalizers go a character at a time, but for the replacing of a string.
        let step = |c: char, (spec, normalizer): (&spec::Normalizer, &Normalizer)| match spec {
            spec::Normalizer::Replace(Pattern::Literal(from), _) if from.starts_with(c) => None,
            _ => normalizer
                .normalize(c.encode_utf8(&mut [0; 4]))
                .ok()?
                .parse()
                .ok()
                .filter(char::is_ascii_graphic),
        };
        let bytes = std::array::from_fn(|byte| {
            let first = Some(char::from(byte as u8)).filter(char::is_ascii_graphic);
            let last = first.and_then(|c| spec.normalizers.iter().zip(normalizers).try_fold(c, step));
            last.map(|c| c as u8).filter(stays_whole).unwrap_or(0)
        });
        Some(Self { bytes, marker })
    }

    /// Adds the one piece that `word` becomes, if it is plain.
    #[inline]
    pub(super) fn push(&self, word: &str, pieces: &mut Pieces) -> bool {
        let mapped = |byte: u8| self.bytes[usize::from(byte)];
        let (mut plain, mut same) = (true, true);
        for byte in word.bytes() {
            (plain, same) = (plain & (mapped(byte) != 0), same & (mapped(byte) == byte));
        }
        if plain {
            let start = pieces.text.len();
            pieces.text.extend(self.marker);
            match same {
                true => pieces.text.push_str(word),
                false => pieces.text.extend(word.bytes().map(|byte| char::from(mapped(byte) & 0x7F))),
            }
            pieces.ranges.push(start..pieces.text.len());
        }
        plain
    }
}
