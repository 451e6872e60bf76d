//! The template's own text between two parts of a [sample](super::samples), and patterns that match it.

use super::samples::{IDS, KEYS, NAMES};
use crate::conventions::common_length;
use crate::markup::Markup;

const BRACKETS: [(char, char); 8] =
    [('<', '>'), ('[', ']'), ('«', '»'), ('‹', '›'), ('⟨', '⟩'), ('⟦', '⟧'), ('〈', '〉'), ('【', '】')];
/// The marks that prose, code and JSON put beside words, and that therefore make no tag.
const PUNCTUATION: &str = "{}[]():,.\"'=_-!?;";
const NAME: &str = r"[\w.:/-]+";
pub const KEY: &str = r#"[^\s"'<>=(),]+?(?: [^\s"'<>=(),]+?)*?"#;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Atom {
    Space(String),
    /// An added token, or text that looks like one.
    Tag(String),
    Word(String),
    /// A sample's tool name, call id or key, which stands for any.
    Hole(&'static str),
}

impl Atom {
    pub fn text(&self) -> &str {
        match self {
            Self::Space(text) | Self::Tag(text) | Self::Word(text) => text,
            Self::Hole(word) => word,
        }
    }

    fn is_space(&self) -> bool {
        matches!(self, Self::Space(_))
    }

    pub fn is_tag(&self) -> bool {
        matches!(self, Self::Tag(_))
    }
}

/// How a pattern treats the whitespace at an edge of its glue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// Beside the model's own text, it takes no more than the template writes.
    Text,
    /// Beside other markup, it takes any.
    Markup,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Glue(pub Vec<Atom>);

impl Glue {
    pub fn new(text: &str, markup: &Markup) -> Self {
        let mut glue = Self::default();
        let mut done = 0;
        for (tag, bytes) in
            markup.find(text).filter(|(tag, _)| tag.text.contains(|c: char| !c.is_alphanumeric()))
        {
            glue.add_text(&text[done..bytes.start]);
            glue.0.push(Atom::Tag(tag.text.clone()));
            done = bytes.end;
        }
        glue.add_text(&text[done..]);
        glue
    }

    fn add_text(&mut self, mut text: &str) {
        let hole = |text: &str| NAMES.into_iter().chain(IDS).chain(KEYS).find(|word| text.starts_with(word));
        while let Some(first) = text.chars().next() {
            let atom = if let Some(word) = hole(text) {
                Atom::Hole(word)
            } else if first.is_whitespace() {
                Atom::Space(text[..text.len() - text.trim_start().len()].to_owned())
            } else if let Some(tag) = bracketed(text) {
                Atom::Tag(tag.to_owned())
            } else {
                let ends = |&(at, c): &(usize, char)| {
                    c.is_whitespace() || hole(&text[at..]).or(bracketed(&text[at..])).is_some()
                };
                let word = &text[..text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)];
                let is_odd = |c: char| !c.is_alphanumeric() && !PUNCTUATION.contains(c);
                let is_tag = word.contains(char::is_alphabetic) && word.contains(is_odd);
                if is_tag { Atom::Tag(word.to_owned()) } else { Atom::Word(word.to_owned()) }
            };
            text = &text[atom.text().len()..];
            self.0.push(atom);
        }
    }

    pub fn text(&self) -> String {
        self.0.iter().map(Atom::text).collect()
    }

    /// The atoms that aren't whitespace.
    pub fn solid(&self) -> impl DoubleEndedIterator<Item = &Atom> {
        self.0.iter().filter(|atom| !atom.is_space())
    }

    pub fn tags(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter(|atom| atom.is_tag()).map(Atom::text)
    }

    pub fn is_blank(&self) -> bool {
        self.solid().next().is_none()
    }

    pub fn has_tag(&self) -> bool {
        self.tags().next().is_some()
    }

    pub fn then(&self, next: &Self) -> Self {
        Self([&self.0[..], &next.0].concat())
    }

    /// As far as the first atom that is `wanted`, or all of it.
    pub fn through(&self, wanted: impl Fn(&Atom) -> bool) -> Self {
        Self(self.0[..self.0.iter().position(wanted).map_or(self.0.len(), |at| at + 1)].to_vec())
    }

    pub fn first_solid(&self) -> Self {
        self.through(|atom| !atom.is_space())
    }

    /// What follows `start`, if it starts so, whitespace apart.
    pub fn after(&self, start: &Self) -> Option<Self> {
        let mut own = self.0.iter();
        start
            .solid()
            .all(|wanted| own.find(|atom| !atom.is_space()) == Some(wanted))
            .then(|| Self(own.cloned().collect()))
    }

    /// A pattern for all of it. Whitespace beside a tag may come and go, and a number stands for any.
    pub fn pattern(&self, before: Side, after: Side) -> String {
        self.build(before, after, false, usize::MAX)
    }

    /// The same, with the groups `name` and `id`.
    pub fn capturing(&self, before: Side, after: Side) -> String {
        self.build(before, after, true, usize::MAX)
    }

    /// A pattern for as much of it as a text has, which must be at least `least`.
    pub fn any_start(&self, before: Side, least: &Self) -> String {
        self.build(before, Side::Text, false, least.solid().count())
    }

    fn build(&self, before: Side, after: Side, captures: bool, required: usize) -> String {
        let edge = |atom: Option<&Atom>, side| match (atom, side) {
            (_, Side::Markup) => r"\s*".to_owned(),
            (Some(Atom::Space(text)), Side::Text) => {
                text.chars().map(|c| if c == '\n' { r"\n?".to_owned() } else { format!("{c}?") }).collect()
            }
            _ => String::new(),
        };
        let mut pattern = edge(self.0.first(), before);
        let mut groups = if captures { vec![("name", NAMES), ("id", IDS)] } else { Vec::new() };
        let mut optional = 0;
        let places = self.0.iter().enumerate().filter(|(_, atom)| !atom.is_space());
        for (count, (at, atom)) in places.enumerate() {
            if count >= required {
                pattern += "(?:";
                optional += 1;
            }
            if count > 0 && (self.0[at - 1].is_space() || self.0[at - 1].is_tag() && atom.is_tag()) {
                pattern += r"\s*";
            }
            pattern += &match atom {
                Atom::Hole(word) if KEYS.contains(word) => KEY.to_owned(),
                Atom::Hole(word) => match groups.iter().position(|(_, words)| words.contains(word)) {
                    Some(place) => format!("(?P<{}>{NAME})", groups.remove(place).0),
                    None => NAME.to_owned(),
                },
                Atom::Word(text) => with_any_numbers(text),
                _ => regex_syntax::escape(atom.text()),
            };
        }
        if !self.is_blank() {
            pattern += &edge(self.0.last(), after);
        }
        pattern + &")?".repeat(optional)
    }
}

/// The tag in brackets that a text starts with.
fn bracketed(text: &str) -> Option<&str> {
    let (open, close) = BRACKETS.into_iter().find(|(open, _)| text.starts_with(*open))?;
    let inside = &text[open.len_utf8()..];
    let inside = &inside[..inside.find([open, close]).filter(|&at| inside[at..].starts_with(close))?];
    let is_name = inside.contains(char::is_alphabetic)
        && !inside.contains(|c: char| c.is_whitespace() || "{(".contains(c));
    let has_hole = NAMES.into_iter().chain(IDS).chain(KEYS).any(|word| inside.contains(word));
    (is_name && !has_hole).then(|| &text[..open.len_utf8() + inside.len() + close.len_utf8()])
}

fn with_any_numbers(word: &str) -> String {
    let letters = Vec::from_iter(word.chars());
    let runs = letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if run[0].is_ascii_digit() {
            r"\d+".to_owned()
        } else {
            regex_syntax::escape(&String::from_iter(run))
        }
    })
    .collect()
}

/// The length of what two texts start with, short of any tag or word that they go on to spell differently.
pub fn shared_start(a: &str, b: &str, markup: &Markup) -> usize {
    let same = common_length(a, b);
    let whole_atoms = |text| {
        let mut start = 0;
        for atom in Glue::new(text, markup).0 {
            let end = start + atom.text().len();
            if end > same {
                // A word can be cut after any punctuation, as `',` and `')` share a quote.
                let is_divisible = !atom.is_tag() && !text[start..same].ends_with(char::is_alphanumeric);
                return if is_divisible { same } else { start };
            }
            start = end;
        }
        same
    };
    whole_atoms(a).min(whole_atoms(b))
}

/// `(?:a|b)`, with each choice once.
pub fn any_of(choices: impl IntoIterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for choice in choices {
        if !distinct.contains(&choice) {
            distinct.push(choice);
        }
    }
    format!("(?:{})", distinct.join("|")).replace(r"\s*\s*", r"\s*")
}
