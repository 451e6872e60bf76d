//! Compiles a pattern, or a sequence of splitters, into one automaton that finds every cut in linear time.
//!
//! [`syntax`] reads each pattern, [`nfa`] makes it a graph, and [`determinize`] makes that a [`bimachine`]. Those of a
//! sequence compose into one, which [`passes`] turns into tables.

mod alphabet;
mod bimachine;
mod crossings;
mod determinize;
mod dfa;
mod nfa;
mod passes;
mod syntax;

use std::ops::Range;

use fearless_simd::Simd;

use self::alphabet::Alphabet;
pub(crate) use self::alphabet::ClassTable;
use self::bimachine::{Bimachine, Label};
pub(crate) use self::crossings::Crossings;
use self::dfa::{Budget, Numbering};
use self::nfa::Nfa;
use self::passes::{FIRST_CLASS, LANES, PADDING, Passes};
pub(crate) use self::syntax::{Node, class_has};
use crate::behavior::Delimiters;
use crate::bytes::{Bytes, wide_chars};
use crate::error::Obstacle;
use crate::{Boundary, Ranges};

/// A text shorter than this is not worth dividing into lanes.
const SHORT: usize = 32 * LANES;

/// How a sequence of splitters acts on a few characters. Two are equal just if they split all texts of those alike.
#[derive(PartialEq)]
pub(crate) struct Meaning(Bimachine);

impl Meaning {
    pub(crate) fn new(splitters: &[(Node, Delimiters)], chars: &[char]) -> Result<Self, Obstacle> {
        let budget = &mut Budget::new();
        let (alphabet, machine) = compose(splitters, budget)?;
        let classes: Vec<usize> = chars.iter().map(|&c| alphabet.class(c.into())).collect();
        machine.restricted(&classes, budget).map(Self)
    }
}

fn compose(splitters: &[(Node, Delimiters)], budget: &mut Budget) -> Result<(Alphabet, Bimachine), Obstacle> {
    let mut sets = Vec::new();
    let nfas = splitters.iter().map(|(node, _)| Nfa::new(node, &mut sets)).collect::<Result<Vec<_>, _>>()?;
    let (alphabet, mut all) = (Alphabet::new(&sets)?, None::<Bimachine>);
    for (nfa, &(_, delimiters)) in nfas.iter().zip(splitters) {
        let next = determinize::bimachine(nfa, delimiters, &alphabet, budget)?;
        all = Some(if let Some(first) = all { first.then(&next, budget)? } else { next });
    }
    Ok((alphabet, all.ok_or(Obstacle::Construct("no splitter"))?))
}

pub(crate) struct Automaton {
    machine: Bimachine,
    /// Each character's code. Two with the same code can stand for each other in any text.
    pub(crate) codes: ClassTable,
    passes: Passes,
    boundaries: Vec<Boundary>,
    /// Whether some text has a character that is in no piece.
    pub(crate) drops: bool,
}

impl Automaton {
    /// Each of `splitters` runs on the pieces of the one before.
    pub(crate) fn new(splitters: &[(Node, Delimiters)]) -> Result<Self, Obstacle> {
        let budget = &mut Budget::new();
        let (alphabet, machine) = compose(splitters, budget)?;

        // Classes that the patterns spell apart may still act alike.
        let (mut numbering, mut examples) = (Numbering::new(), Vec::new());
        let code = |class: usize| {
            let moves =
                [&machine.left, &machine.right].map(|dfa| (0..dfa.len()).map(move |s| dfa.next(s, class)));
            let number = numbering.of(moves.into_iter().flatten().collect::<Vec<_>>());
            examples.extend((usize::from(number) == examples.len()).then_some(class));
            FIRST_CLASS + number as u8
        };
        let codes = alphabet.table(&(0..alphabet.len()).map(code).collect::<Vec<_>>());
        let machine = machine.restricted(&examples, budget)?;

        let ascii: Vec<usize> = (0..0x80).map(|byte| usize::from(codes.of(byte) - FIRST_CLASS)).collect();
        let (passes, boundaries) = (Passes::new(&machine, &ascii)?, machine.boundaries(budget)?);
        Ok(Self { drops: machine.drops(), machine, codes, passes, boundaries })
    }

    /// How many states the two directions have together.
    pub(crate) fn states(&self) -> usize {
        self.machine.left.len() + self.machine.right.len()
    }

    #[inline]
    fn class(&self, c: char) -> usize {
        usize::from(self.codes.of(c.into()) - FIRST_CLASS)
    }

    pub(crate) fn meaning(&self, chars: &[char]) -> Result<Meaning, Obstacle> {
        let classes: Vec<usize> = chars.iter().map(|&c| self.class(c)).collect();
        self.machine.restricted(&classes, &mut Budget::new()).map(Meaning)
    }

    /// `None` stands for any character.
    pub(crate) fn boundary(&self, before: Option<char>, after: Option<char>) -> Boundary {
        let len = self.machine.left.classes;
        let classes = |c: Option<char>| c.map_or(0..len, |c| self.class(c)..self.class(c) + 1);
        let all = classes(before).flat_map(|before| classes(after).map(move |after| before * len + after));
        Boundary::common(all.map(|at| self.boundaries[at]))
    }

    #[inline]
    pub(crate) fn always_cuts(&self, before: char, after: char) -> bool {
        self.boundaries[self.class(before) * self.machine.left.classes + self.class(after)] == Boundary::Cut
    }

    /// Whether the two sides of `at`, which is between two characters, can be split apart.
    #[inline]
    pub(crate) fn is_cut(&self, text: &str, at: usize) -> bool {
        let pair = text[..at].chars().next_back().zip(text[at..].chars().next());
        pair.is_some_and(|(before, after)| self.always_cuts(before, after))
    }

    /// The first such place after `from`, or the end of the text.
    pub(crate) fn next_cut(&self, text: &str, from: usize) -> usize {
        let Some(from) = (from..text.len()).find(|&at| text.is_char_boundary(at)) else { return text.len() };
        let mut chars = text[from..].char_indices();
        let mut before = chars.next().map_or(' ', |(_, c)| c);
        let found = chars.find(|&(_, after)| self.always_cuts(std::mem::replace(&mut before, after), after));
        found.map_or(text.len(), |(at, _)| from + at)
    }

    /// Appends the pieces of `text[stretch]`, taken as a text of its own. Unless the automaton [`drops`](Self::drops)
    /// characters, `ranges` must be contiguous and end where the stretch starts.
    #[inline(always)]
    pub(crate) fn split<S: Simd>(&self, simd: S, text: &str, stretch: Range<usize>, ranges: &mut Ranges) {
        let (base, text) = (stretch.start, &text[stretch]);
        let Ranges { starts, ends, labels, .. } = ranges;
        let is_ascii = self.write_codes(simd, text, labels);
        self.label(text, labels);
        // The end of the text is a gap, which closes the last piece. The rest only fills the last vector.
        labels.push(Label::Gap as u8);
        labels.extend([Label::Inside as u8; 63]);

        let mut after_gap = 1;
        for at in (0..=text.len()).step_by(64) {
            let found = Bytes::load(simd, &labels[at..]);
            let inner =
                if is_ascii { 0 } else { Bytes::load(simd, &text.as_bytes()[at..]).within(0x80, 0xBF) };
            let (start, gap) = (found.equal(Label::Start as u8) & !inner, found.equal(Label::Gap as u8));
            let end = (start | gap) & !(gap << 1 | after_gap);
            after_gap = gap >> 63;
            if self.drops {
                starts.push_bits(simd, base + at, start);
                ends.push_bits(simd, base + at, end);
            } else {
                starts.push_bits(simd, base + at, end);
            }
        }
    }

    /// Replaces `codes` with those of `text`, and returns whether it is all ASCII.
    #[inline(always)]
    fn write_codes<S: Simd>(&self, simd: S, text: &str, codes: &mut Vec<u8>) -> bool {
        let bytes = text.as_bytes();
        codes.clear();
        codes.extend(bytes.iter().map(|&byte| if byte.is_ascii() { byte } else { PADDING }));
        let mut all_leads = 0;
        for window in (0..bytes.len()).step_by(64) {
            let codes = &mut codes[window..];
            all_leads |=
                wide_chars(simd, &bytes[window..], |at, len, c| codes[at + len - 1] = self.codes.of(c));
        }
        all_leads == 0
    }

    /// Divides the text at cuts that don't depend on what is around them, so that its lanes are texts of their own.
    fn label(&self, text: &str, mut codes: &mut [u8]) {
        if text.len() < SHORT {
            return self.passes.label(codes);
        }
        let mut start = 0;
        self.passes.label_together(std::array::from_fn(|lane| {
            let end = self.next_cut(text, start + (text.len() - start) / (LANES - lane));
            codes.split_off_mut(..end - std::mem::replace(&mut start, end)).unwrap_or_default()
        }));
    }
}
