//! The families of patterns that bit arithmetic can match, and how an automaton is recognized as one of them.
//!
//! A few sample texts suggest the rules. Those are written out as patterns, compiled, and compared with the automaton,
//! which proves that the two split every text of printable ASCII alike, however the automaton's patterns were spelled.

use fearless_simd::{Level, dispatch};

use crate::automaton::{Automaton, Meaning, Node};
use crate::behavior::Delimiters;
use crate::{Behavior, Ranges};

/// Stands for the letters that have no case.
const CASELESS: char = 'א';
/// Stands for the characters whose runs are pieces of their own.
const IDEOGRAPH: char = '中';
/// An upper-case letter, a lower-case one and a symbol, which stand for those beyond ASCII.
const WIDE: [char; 3] = ['É', 'é', '、'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Family {
    /// Runs of one class, each with an optional space in front.
    Gpt2,
    /// A word takes any one symbol or blank in front, and symbols take what trails them.
    Cl100k,
    /// As `Cl100k`, and a word ends where lower case turns to upper, and keeps its contraction.
    O200k,
}

/// What a run of symbols takes with it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Trailing {
    Nothing,
    LineEnds,
    LineEndsAndSlashes,
}

/// The ways in which the patterns of a family differ.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub(super) family: Family,
    /// The most digits in a piece: 1, 3 or any number.
    pub(super) digits: Option<u8>,
    /// An earlier splitter takes the numbers out.
    pub(super) numbers_first: bool,
    pub(super) contractions: bool,
    pub(super) trailing: Trailing,
    /// Whitespace that ends the text is one piece, even with line ends inside it.
    pub(super) whole_final_space: bool,
    /// A run of ideographs is a piece, as a number is.
    pub(super) ideographs_apart: bool,
    /// A symbol leads only the ASCII letters of a word, and only if it is ASCII itself.
    pub(super) ascii_leads: bool,
}

/// The codes of the characters beyond ASCII that the rules cover, because the automaton treats them just like a
/// character that the rules were checked on. Any other is foreign.
#[derive(Clone, Copy, Debug)]
pub(super) struct Likes {
    pub(super) upper: u8,
    pub(super) lower: u8,
    pub(super) caseless: u8,
    pub(super) symbol: u8,
    /// Only where the rules set them apart.
    pub(super) ideograph: Option<u8>,
}

pub(super) fn recognize(automaton: &Automaton) -> Option<(Rules, Likes)> {
    if automaton.drops {
        return None;
    }
    let rules = Rules::guess(automaton);
    let narrow = Rules { ideographs_apart: false, ascii_leads: false, ..rules };
    let wide = rules.ideographs_apart || rules.ascii_leads;
    wide.then(|| prove(automaton, rules)).flatten().or_else(|| prove(automaton, narrow))
}

fn prove(automaton: &Automaton, rules: Rules) -> Option<(Rules, Likes)> {
    let [upper, lower, symbol] = if rules.ascii_leads { WIDE } else { ['Q', 'q', '%'] };
    // Only in o200k's family do letters with no case have rules of their own.
    let caseless = if rules.family == Family::O200k { CASELESS } else { lower };
    let ideograph = rules.ideographs_apart.then_some(IDEOGRAPH);
    let chars: Vec<char> =
        (' '..='~').chain(['\t', '\n', '\r', upper, lower, caseless, symbol]).chain(ideograph).collect();
    let nodes = rules
        .patterns()
        .iter()
        .map(|pattern| Node::parse(pattern, false).ok())
        .collect::<Option<Vec<_>>>()?;
    let isolated = Delimiters { behavior: Behavior::Isolated, invert: false };
    let splitters: Vec<_> = nodes.into_iter().map(|node| (node, isolated)).collect();
    if Meaning::new(&splitters, &chars).ok()? != automaton.meaning(&chars).ok()? {
        return None;
    }
    let code = |c: char| automaton.codes.of(c.into());
    let [upper, lower, caseless, symbol] = [upper, lower, caseless, symbol].map(code);
    Some((rules, Likes { upper, lower, caseless, symbol, ideograph: ideograph.map(code) }))
}

impl Rules {
    fn guess(automaton: &Automaton) -> Self {
        let mut ranges = Ranges::default();
        let mut first_len = |text: &str| {
            ranges.clear();
            ranges.starts.push(0);
            dispatch!(Level::baseline(), simd => automaton.split(simd, text, 0..text.len(), &mut ranges));
            ranges.ends()[0]
        };
        let family = match (first_len(".a"), first_len("aB")) {
            (1, _) => Family::Gpt2,
            (_, 1) => Family::O200k,
            _ => Family::Cl100k,
        };
        let numbers_first = first_len("  1") == 2;
        let contractions =
            if family == Family::O200k { first_len("a's") == 3 } else { first_len("'sa") == 2 };
        Self {
            family,
            digits: [1, 3].into_iter().find(|&most| first_len("1111") == usize::from(most)),
            numbers_first,
            contractions,
            trailing: match first_len(".\n/") {
                1 => Trailing::Nothing,
                2 => Trailing::LineEnds,
                _ => Trailing::LineEndsAndSlashes,
            },
            whole_final_space: family != Family::Gpt2 && !numbers_first && first_len("\n ") == 2,
            ideographs_apart: family != Family::Gpt2 && first_len("a中") == 1,
            ascii_leads: family == Family::Cl100k && !contractions && first_len(".é") == 1,
        }
    }

    /// What the rules mean, as a sequence of patterns whose matches are isolated.
    fn patterns(self) -> Vec<String> {
        let mut number = self.digits.map_or("[0-9]+".into(), |most| format!("[0-9]{{1,{most}}}"));
        if self.ideographs_apart {
            number += &format!("|{IDEOGRAPH}+");
        }
        let (upper, lower) = (format!("A-Z{}{CASELESS}", WIDE[0]), format!("a-z{}{CASELESS}", WIDE[1]));
        let letter = format!("{upper}{lower}");
        let [lead, symbols] =
            [r"[^\r\n", r" ?[^ \t\r\n"].map(|start| format!("{start}0-9{IDEOGRAPH}{letter}]"));
        let (lead, symbols) = (lead + "?", symbols + "+");
        let contraction = match (self.contractions, self.family) {
            (false, _) => "",
            (true, Family::Gpt2) => "'(?:[stmd]|[rv]e|ll)|",
            (true, Family::Cl100k) => "'(?i:[stmd]|[rv]e|ll)|",
            (true, Family::O200k) => "(?:'(?i:[stmd]|[rv]e|ll))?",
        };
        let trailing = match self.trailing {
            Trailing::Nothing => "",
            Trailing::LineEnds => r"[\r\n]*",
            Trailing::LineEndsAndSlashes => r"[\r\n/]*",
        };
        let final_space = if self.whole_final_space { r"\s+$|" } else { "" };
        let rest = format!(r"{number}|{symbols}{trailing}|{final_space}\s*[\r\n]");
        let start = match self.family {
            Family::Gpt2 => format!("{contraction} ?[{letter}]+| ?{number}|{symbols}"),
            Family::Cl100k if self.ascii_leads => {
                format!(r"[!-/:-@\[-`{{-~][A-Za-z]+|[ \t]?[{letter}]+|{rest}")
            }
            Family::Cl100k => format!("{contraction}{lead}[{letter}]+|{rest}"),
            Family::O200k => {
                format!("{lead}(?:[{upper}]*[{lower}]+|[{upper}]+[{lower}]*){contraction}|{rest}")
            }
        };
        self.numbers_first.then_some(number).into_iter().chain([format!(r"{start}|\s+(?!\S)|\s+")]).collect()
    }
}
