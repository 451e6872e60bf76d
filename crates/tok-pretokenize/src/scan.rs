//! Scanners: splitters that classify 64 bytes at a time into bit masks and find the cuts by bit arithmetic.
//!
//! In every mask, bit `i` stands for byte `i` of the window, so `mask << 1` reads "the byte before is".

mod ascii_words;
mod masks;
mod scalar;
mod spans;
mod window;

use fearless_simd::{Level, dispatch};
pub use spans::Spans;

use crate::{Dialect, patterns};

/// A splitter that works a block at a time, with the widest vectors that the processor has.
#[derive(Clone, Copy, Debug)]
pub struct Scanner {
    kind: Kind,
    name: &'static str,
    level: Level,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Pattern(Rules),
    Words(ascii_words::Cuts),
}

/// The ways in which the known patterns differ.
#[derive(Clone, Copy, Debug)]
struct Rules {
    family: Family,
    /// The most digits in a piece, outside the GPT-2 family: 1 or 3.
    digits: usize,
    contractions: bool,
    /// Whitespace that ends the text is one piece, even with line ends inside it.
    whole_final_space: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Family {
    /// Runs of one class, each with an optional space in front.
    Gpt2,
    /// A word takes any one symbol or blank in front, and symbols take the line ends behind them.
    Cl100k,
    /// As `Cl100k`, and a word ends where lower case turns to upper, and keeps its contraction.
    O200k,
}

impl Scanner {
    fn new(name: &'static str, kind: Kind) -> Self {
        Self { kind, name, level: Level::new() }
    }

    /// The scanner for one of the [`patterns`], which is recognized by its whole text.
    pub fn for_pattern(pattern: &str, dialect: Dialect) -> Option<Self> {
        let (name, family, digits) = match (pattern, dialect) {
            (patterns::GPT2, _) | (patterns::R50K, Dialect::Tiktoken) => ("gpt2", Family::Gpt2, 0),
            (patterns::CL100K_PORTABLE, _) | (patterns::CL100K, Dialect::Tiktoken) => {
                ("cl100k", Family::Cl100k, 3)
            }
            (patterns::LLAMA3, _) => ("llama3", Family::Cl100k, 3),
            (patterns::QWEN, _) => ("qwen", Family::Cl100k, 1),
            (patterns::O200K, _) => ("o200k", Family::O200k, 3),
            (patterns::TEKKEN, _) => ("tekken", Family::O200k, 1),
            _ => return None,
        };
        let rules =
            Rules { family, digits, contractions: name != "tekken", whole_final_space: name == "cl100k" };
        Some(Self::new(name, Kind::Pattern(rules)))
    }

    /// Finds what lies between spaces, tabs and line ends. With `punctuation`, each ASCII punctuation character
    /// is a span of its own; with `ideographs`, so is each of U+4E00 to U+9FFF.
    pub fn words(punctuation: bool, ideographs: bool) -> Self {
        let name = if punctuation { "words and punctuation" } else { "words" };
        Self::new(name, Kind::Words(ascii_words::Cuts::Between { punctuation, ideographs }))
    }

    /// Cuts before each run of spaces, and drops nothing.
    pub fn spaced_words() -> Self {
        Self::new("spaced words", Kind::Words(ascii_words::Cuts::BeforeSpaces))
    }

    /// The same scanner, held to the instructions that every processor of this architecture has.
    #[must_use]
    pub fn portable(self) -> Self {
        Self { level: Level::baseline(), ..self }
    }

    /// A short name for what it scans, such as `o200k`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Replaces `spans` with the next thousand or so spans of `text`, and returns where to go on from.
    /// `from` is 0 or what an earlier call returned. The text is done when the result is its length.
    pub fn scan(&self, text: &str, from: usize, spans: &mut Spans) -> usize {
        let from = (from..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len());
        match self.kind {
            Kind::Pattern(rules) => {
                dispatch!(self.level, simd => window::scan(simd, rules, text, from, spans))
            }
            Kind::Words(cuts) => {
                dispatch!(self.level, simd => ascii_words::scan(simd, cuts, text, from, spans))
            }
        }
    }
}
