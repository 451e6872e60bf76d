//! Affix patterns as plain sequences of character sets, which can be matched from either end.
//!
//! Nearly every affix is a few characters with a little context, so `(?<=[0-9])(?:km|m)` becomes two shapes.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::class::contains;

/// A pattern with more shapes than this is left to the regex engine.
const MOST_SHAPES: usize = 1024;

#[derive(Clone, Debug)]
pub(super) struct Set {
    ascii: u128,
    pub(super) ranges: std::sync::Arc<[(char, char)]>,
}

impl Set {
    pub(super) fn new(ranges: Vec<(char, char)>) -> Self {
        let ascii = (0..128u8).filter(|&byte| contains(&ranges, byte.into())).map(|byte| 1 << byte).sum();
        Self { ascii, ranges: ranges.into() }
    }

    #[inline]
    pub(super) fn has(&self, c: char) -> bool {
        if c.is_ascii() { self.ascii >> u32::from(c) & 1 == 1 } else { contains(&self.ranges, c) }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Shape {
    before: Vec<Set>,
    pub(super) body: Vec<Set>,
    /// Whether the body, which is then all one set, takes as many more of it as there are.
    repeats: bool,
    after: Vec<Set>,
    not_after: Option<Set>,
}

/// Takes one character of each set from `chars`.
#[inline]
fn fits<'a>(mut sets: impl Iterator<Item = &'a Set>, chars: &mut impl Iterator<Item = char>) -> bool {
    sets.all(|set| chars.next().is_some_and(|c| set.has(c)))
}

impl Shape {
    #[inline]
    fn fits_between(&self, before: &str, after: &str) -> bool {
        fits(self.before.iter().rev(), &mut before.chars().rev())
            && fits(self.after.iter(), &mut after.chars())
            && !self.not_after.as_ref().is_some_and(|set| after.starts_with(|c| set.has(c)))
    }

    /// The end of the match that starts at `at`.
    #[inline]
    pub(super) fn starting(&self, text: &str, at: usize) -> Option<usize> {
        let mut chars = text[at..].chars();
        let mut after = fits(self.body.iter(), &mut chars).then_some(chars.as_str())?;
        if self.repeats {
            after = after.trim_start_matches(|c| self.body[0].has(c));
        }
        self.fits_between(&text[..at], after).then_some(text.len() - after.len())
    }

    /// The length of the match that ends `text`.
    #[inline]
    pub(super) fn ending(&self, text: &str) -> Option<usize> {
        let mut chars = text.chars();
        let mut before = fits(self.body.iter().rev(), &mut chars.by_ref().rev()).then_some(chars.as_str())?;
        if self.repeats {
            before = before.trim_end_matches(|c| self.body[0].has(c));
        }
        self.fits_between(before, "").then_some(text.len() - before.len())
    }

    /// Whether it can't match in text made only of the ASCII characters that `belongs` accepts.
    pub(super) fn spares(&self, belongs: impl Fn(char) -> bool) -> bool {
        let ascii: u128 = (0..128u8).filter(|&byte| belongs(byte.into())).map(|byte| 1 << byte).sum();
        self.before.iter().chain(&self.body).chain(&self.after).any(|set| set.ascii & ascii == 0)
    }
}

/// The shapes of a pattern in the engine's syntax, in the order that a regex would try them, if it has any.
pub(super) fn shapes(pattern: &str) -> Option<Vec<Shape>> {
    let (mut body, mut before, mut after, mut not_after) = (pattern, "", "", None);
    let groups = top_level_groups(pattern);
    let inside =
        |group: &std::ops::Range<usize>, opening| pattern[group.start..group.end - 1].strip_prefix(opening);
    if let Some(last) = groups.iter().flatten().last().filter(|group| group.end == pattern.len()) {
        if let Some(context) = inside(last, "(?=") {
            (body, after) = (&body[..last.start], context);
        } else if let Some(context) = inside(last, "(?!") {
            (body, not_after) = (&body[..last.start], Some(single(&regex_syntax::parse(context).ok()?)?));
        }
    }
    if let Some(first) = groups.iter().flatten().next().filter(|group| group.start == 0)
        && let Some(context) = inside(first, "(?<=")
    {
        (body, before) = (&body[first.end..], context);
    }
    // A possessive repeat means something else to the parser below, and flags would reach into the context.
    if ["++", "*+", "?+", "}+"].iter().any(|repeat| is_possessive(pattern, repeat)) || body.starts_with("(?i")
    {
        return None;
    }

    let (bare, body) = (body.len() == pattern.len(), regex_syntax::parse(body).ok()?);
    if let Some(body) = run(&body).filter(|_| bare) {
        return Some(vec![Shape { body, repeats: true, ..Shape::default() }]);
    }
    let [before, after] = [before, after].map(|context| sequences(&regex_syntax::parse(context).ok()?));
    let (before, bodies, after) = (before?, sequences(&body)?, after?);
    let mut shapes = Vec::new();
    for body in bodies.iter().filter(|_| bodies.len() * before.len() * after.len() <= MOST_SHAPES) {
        for (before, after) in before.iter().flat_map(|before| after.iter().map(move |after| (before, after)))
        {
            let (before, body, after) = (before.clone(), body.clone(), after.clone());
            shapes.push(Shape { before, body, repeats: false, after, not_after: not_after.clone() });
        }
    }
    (!shapes.is_empty()).then_some(shapes)
}

/// Whether `pattern` has `repeat` other than after a backslash or as the end of `\x{…}`.
fn is_possessive(pattern: &str, repeat: &str) -> bool {
    pattern.match_indices(repeat).any(|(at, _)| {
        let before = &pattern[..at];
        !before.ends_with('\\') && !before.trim_end_matches(|c: char| c.is_ascii_hexdigit()).ends_with("x{")
    })
}

/// The outermost groups. There are none to give if `|` divides the pattern, since context then binds to one side.
fn top_level_groups(pattern: &str) -> Option<Vec<std::ops::Range<usize>>> {
    let (mut groups, mut start, mut depth, mut classes) = (Vec::new(), 0, 0, 0);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'[' => classes += 1,
            b']' => classes -= 1,
            _ if classes > 0 => {}
            b'|' if depth == 0 => return None,
            b'(' if depth == 0 => (start, depth) = (at, 1),
            b'(' => depth += 1,
            b')' => {
                depth -= 1;
                groups.extend((depth == 0).then_some(start..at + 1));
            }
            _ => {}
        }
    }
    Some(groups)
}

fn single(hir: &Hir) -> Option<Set> {
    let [sequence] = <[_; 1]>::try_from(sequences(hir)?).ok()?;
    <[_; 1]>::try_from(sequence).ok().map(|[set]| set)
}

/// The shortest match of a pattern such as `x+` or `xx+`.
fn run(hir: &Hir) -> Option<Vec<Set>> {
    let parts = if let HirKind::Concat(parts) = hir.kind() { parts } else { std::slice::from_ref(hir) };
    let (last, lead) = parts.split_last()?;
    let HirKind::Repetition(repeat) = last.kind() else { return None };
    let (set, len) = (single(&repeat.sub)?, lead.len() + repeat.min as usize);
    let same = lead.iter().all(|part| *part == *repeat.sub);
    (same && repeat.greedy && repeat.max.is_none() && (1..MOST_SHAPES).contains(&len)).then(|| vec![set; len])
}

/// Every sequence of sets that `hir` matches, best first, if they are few.
fn sequences(hir: &Hir) -> Option<Vec<Vec<Set>>> {
    let all = match hir.kind() {
        HirKind::Empty => vec![Vec::new()],
        HirKind::Literal(text) => {
            vec![str::from_utf8(&text.0).ok()?.chars().map(|c| Set::new(vec![(c, c)])).collect()]
        }
        HirKind::Class(Class::Unicode(class)) => {
            vec![vec![Set::new(class.iter().map(|range| (range.start(), range.end())).collect())]]
        }
        HirKind::Capture(group) => sequences(&group.sub)?,
        HirKind::Alternation(options) => options.iter().map(sequences).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Repetition(repeat) if repeat.greedy && (repeat.min, repeat.max) == (0, Some(1)) => {
            [sequences(&repeat.sub)?, vec![Vec::new()]].concat()
        }
        HirKind::Concat(parts) => parts.iter().try_fold(vec![Vec::new()], |heads: Vec<Vec<Set>>, part| {
            let tails = sequences(part).filter(|tails| heads.len() * tails.len() <= MOST_SHAPES)?;
            Some(
                heads
                    .iter()
                    .flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat()))
                    .collect(),
            )
        })?,
        _ => return None,
    };
    (all.len() <= MOST_SHAPES).then_some(all)
}
