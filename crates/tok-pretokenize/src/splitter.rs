//! The built-in splitters, and a user's own, behind one type.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, dispatch};

use crate::ascii_words::{self, AsciiWords};
use crate::automaton::{Automaton, Node};
use crate::behavior::{Collector, Delimiters};
use crate::class::contains;
use crate::error::Obstacle;
use crate::long_repeats::LongRepeats;
use crate::pattern::Pattern;
use crate::runs::Runs;
use crate::scan::Scanner;
use crate::{Behavior, Boundary, Dialect, Error, Ranges, Split, custom, script, tables};

/// Cuts text into ranges that are in order, not empty, and on character boundaries.
///
/// ```
/// use tok_pretokenize::{Behavior, Splitter};
///
/// assert_eq!(Splitter::bert().split("Hi, you")?, [0..2, 2..3, 4..7]);
/// assert_eq!(Splitter::literal("-", Behavior::MergedWithNext).split("a-b")?, [0..1, 1..3]);
/// # Ok::<(), tok_pretokenize::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Splitter {
    kind: Kind,
    delimiters: Delimiters,
    /// The vector instructions to use, or `None` for no shortcuts at all.
    level: Option<Level>,
    /// Compiled on first use, since a splitter may only ever run as part of a sequence.
    scanner: Arc<OnceLock<Result<Scanner, Obstacle>>>,
    /// The next best thing, for a pattern that has no scanner.
    long_repeats: Arc<OnceLock<Option<LongRepeats>>>,
}

#[derive(Clone, Debug)]
enum Kind {
    Regex(Arc<Pattern>),
    Literal(String),
    /// Any one character of these ranges.
    Chars(&'static [(char, char)]),
    Runs(Runs),
    AsciiWords(AsciiWords, Arc<Pattern>),
    FixedLength(usize),
    Scripts,
    Sequence(Arc<[Splitter]>),
    Custom(Arc<dyn Split>),
}

impl Splitter {
    fn new(kind: Kind, behavior: Behavior) -> Self {
        let delimiters = Delimiters { behavior, invert: false };
        Self {
            kind,
            delimiters,
            level: Some(Level::new()),
            scanner: Arc::default(),
            long_repeats: Arc::default(),
        }
    }

    /// Splits at the matches of a regular expression.
    ///
    /// # Errors
    /// If the pattern is not valid.
    pub fn regex(pattern: &str, dialect: Dialect, behavior: Behavior) -> Result<Self, Error> {
        Self::of_pattern(Pattern::new(pattern, dialect), behavior)
    }

    /// [`regex`](Self::regex), but the pattern means whatever fancy-regex makes of it in its mode for the dialect. Nothing
    /// is refused, so the matches may differ from those of the dialect's own engine.
    ///
    /// # Errors
    /// If the pattern is not valid.
    pub fn unchecked_regex(pattern: &str, dialect: Dialect, behavior: Behavior) -> Result<Self, Error> {
        Self::of_pattern(Pattern::unchecked(pattern, dialect), behavior)
    }

    fn of_pattern(pattern: Pattern, behavior: Behavior) -> Result<Self, Error> {
        if pattern.node().is_err() {
            pattern.compile()?;
        }
        Ok(Self::new(Kind::Regex(Arc::new(pattern)), behavior))
    }

    /// Splits at each occurrence of a string.
    pub fn literal(delimiter: &str, behavior: Behavior) -> Self {
        Self::new(Kind::Literal(delimiter.to_owned()), behavior)
    }

    /// Splits at punctuation: ASCII's, and Unicode 8's as in BERT.
    pub fn punctuation(behavior: Behavior) -> Self {
        Self::new(Kind::Chars(tables::PUNCTUATION), behavior)
    }

    /// Splits at numeric characters.
    pub fn digits(behavior: Behavior) -> Self {
        Self::new(Kind::Chars(tables::NUMERIC), behavior)
    }

    /// Keeps what lies between whitespace.
    pub fn whitespace() -> Self {
        Self::new(Kind::Runs(Runs::Whitespace), Behavior::Removed)
    }

    /// Keeps runs of word characters and runs of symbols: the matches of `\w+|[^\w\s]+`.
    pub fn words_and_symbols() -> Self {
        Self::new(Kind::Runs(Runs::WordsAndSymbols), Behavior::Removed)
    }

    /// BERT's rule: drops whitespace, and makes each punctuation character a piece.
    pub fn bert() -> Self {
        Self::new(Kind::Runs(Runs::Bert), Behavior::Removed)
    }

    /// Keeps what lies between spaces, tabs, line feeds and carriage returns. With `punctuation`, each ASCII
    /// punctuation character is a piece of its own; with `ideographs`, so is each of U+4E00 to U+9FFF.
    /// It goes by bytes alone, which makes it the quickest splitter.
    pub fn ascii_words(punctuation: bool, ideographs: bool) -> Self {
        Self::by_bytes(AsciiWords::Between { punctuation, ideographs })
    }

    /// Cuts before each run of spaces, and drops nothing. It goes by bytes alone too.
    pub fn spaced_words() -> Self {
        Self::by_bytes(AsciiWords::BeforeSpaces)
    }

    fn by_bytes(words: AsciiWords) -> Self {
        let twin = Arc::new(Pattern::new(&words.pattern(), Dialect::Tiktoken));
        Self::new(Kind::AsciiWords(words, twin), Behavior::Isolated)
    }

    /// Cuts after every `chars` characters.
    ///
    /// # Errors
    /// If `chars` is 0.
    pub fn fixed_length(chars: usize) -> Result<Self, Error> {
        if chars == 0 {
            return Err(Error::ZeroLength);
        }
        Ok(Self::new(Kind::FixedLength(chars), Behavior::Isolated))
    }

    /// Cuts where the script changes. Spaces stay with the piece before them, and leading ones are dropped.
    pub fn scripts() -> Self {
        Self::new(Kind::Scripts, Behavior::Isolated)
    }

    /// Runs each splitter on the pieces of the one before. Neighbours that split at patterns, strings, punctuation or
    /// digits are compiled into one automaton, if that is small enough, and else each into its own.
    pub fn sequence(splitters: impl IntoIterator<Item = Splitter>) -> Self {
        let splitters: Vec<Self> = splitters.into_iter().collect();
        let can_compile = |splitter: &Self| splitter.level.is_some() && splitter.patterns().is_ok();
        let runs = splitters.chunk_by(|a, b| can_compile(a) && can_compile(b));
        Self::of_steps(&runs.map(Self::of_steps).collect::<Vec<_>>())
    }

    fn of_steps(steps: &[Self]) -> Self {
        match steps {
            [only] => only.clone(),
            _ => {
                let level = steps.iter().try_fold(Level::new(), |_, step| step.level);
                Self { level, ..Self::new(Kind::Sequence(steps.into()), Behavior::Isolated) }
            }
        }
    }

    /// A user's own splitter. Its ranges are checked.
    pub fn custom(split: Arc<dyn Split>) -> Self {
        Self::new(Kind::Custom(split), Behavior::Isolated)
    }

    /// For a splitter that takes a [`Behavior`], makes the gaps between matches the delimiters.
    /// With [`Behavior::Removed`] that keeps the matches alone.
    #[must_use]
    pub fn inverted(self) -> Self {
        let delimiters = Delimiters { invert: !self.delimiters.invert, ..self.delimiters };
        Self { delimiters, scanner: Arc::default(), long_repeats: Arc::default(), ..self }
    }

    /// The same splitter with no shortcuts: patterns run on a backtracking engine, and a sequence a step at a time.
    #[must_use]
    pub fn plain(&self) -> Self {
        self.at_level(None)
    }

    /// The same splitter, held to the instructions that every processor of this architecture has.
    #[must_use]
    pub fn portable(&self) -> Self {
        self.at_level(self.level.map(|_| Level::baseline()))
    }

    fn at_level(&self, level: Option<Level>) -> Self {
        let kind = match &self.kind {
            Kind::Sequence(steps) => Kind::Sequence(steps.iter().map(|step| step.at_level(level)).collect()),
            kind => kind.clone(),
        };
        Self { kind, level, ..self.clone() }
    }

    /// The patterns that this splitter stands for, in order.
    fn patterns(&self) -> Result<Vec<(Node, Delimiters)>, Obstacle> {
        let node = match &self.kind {
            Kind::Regex(pattern) => pattern.node()?.clone(),
            Kind::Literal(text) => Node::literal(text),
            Kind::Chars(ranges) => Node::one_of(ranges),
            Kind::Sequence(steps) => {
                return Ok(steps.iter().map(Self::patterns).collect::<Result<Vec<_>, _>>()?.concat());
            }
            _ => return Err(Obstacle::Construct("a step that is no pattern")),
        };
        Ok(vec![(node, self.delimiters)])
    }

    #[inline]
    fn scanner(&self) -> Result<&Scanner, Obstacle> {
        let compile = || Automaton::new(&self.patterns()?).map(Scanner::new);
        self.scanner.get_or_init(compile).as_ref().map_err(|&obstacle| obstacle)
    }

    /// The scanner, where it is quicker than the plain code even on a single word.
    #[inline]
    fn running_scanner(&self) -> Option<(&Scanner, Level)> {
        let level = self.level.filter(|_| matches!(self.kind, Kind::Regex(_) | Kind::Sequence(_)))?;
        Some((self.scanner().ok()?, level))
    }

    /// The pattern and its way of running, if all that keeps it from having a scanner is how far it counts.
    #[inline]
    fn long_repeats(&self) -> Option<(&Pattern, &LongRepeats, Level)> {
        let (Kind::Regex(pattern), Some(level), Err(Obstacle::TooLarge)) =
            (&self.kind, self.level, self.scanner())
        else {
            return None;
        };
        let compile = || LongRepeats::new(pattern.node().ok()?, self.delimiters);
        Some((pattern, self.long_repeats.get_or_init(compile).as_ref()?, level))
    }

    /// Whether it runs as one automaton, in linear time. It compiles the splitter.
    pub fn is_compiled(&self) -> bool {
        self.running_scanner().is_some()
    }

    /// Whether it has an automaton, and that leaves some character of some text out of all pieces.
    pub(crate) fn is_known_to_drop(&self) -> bool {
        self.scanner().is_ok_and(|scanner| scanner.automaton.drops)
    }

    /// What runs this splitter, in words for people, and if that is slow, why. It compiles the splitter.
    pub fn matcher(&self) -> String {
        if let Some((scanner, _)) = self.running_scanner() {
            return scanner.to_string();
        } else if let Some((_, long_repeats, _)) = self.long_repeats() {
            return format!("{long_repeats:?}");
        }
        match (&self.kind, self.level) {
            (Kind::Sequence(steps), _) => steps.iter().map(Self::matcher).collect::<Vec<_>>().join(", then "),
            (Kind::Regex(_), Some(_)) => {
                let why = self.scanner().err().map(|obstacle| obstacle.to_string()).unwrap_or_default();
                format!("a backtracking regex engine, which is slow, because {why}")
            }
            (Kind::Regex(_) | Kind::AsciiWords(..), None) => "a backtracking regex engine".into(),
            (Kind::AsciiWords(..), _) => "a SIMD scanner".into(),
            (Kind::Custom(_), _) => "a user's own code".into(),
            _ => "a loop over the characters".into(),
        }
    }

    /// What holds between two neighbouring characters, in every text that has them. `None` stands for any character.
    /// For patterns it is worked out from their automaton, and without one it is [`Boundary::Unknown`].
    ///
    /// ```
    /// use tok_pretokenize::{Behavior, Boundary, Dialect, Splitter, patterns};
    ///
    /// let gpt2 = Splitter::regex(patterns::GPT2, Dialect::Oniguruma, Behavior::Isolated)?;
    /// assert_eq!(gpt2.boundary(Some('a'), Some(' ')), Boundary::Cut);
    /// // Two spaces are one piece at the end of a text, and two before a word.
    /// assert_eq!(gpt2.boundary(Some(' '), Some(' ')), Boundary::Unknown);
    /// # Ok::<(), tok_pretokenize::Error>(())
    /// ```
    pub fn boundary(&self, before: Option<char>, after: Option<char>) -> Boundary {
        match (&self.kind, self.scanner()) {
            (_, Ok(scanner)) => scanner.automaton.boundary(before, after),
            (Kind::Runs(runs), _) => runs.boundary(before, after),
            (Kind::Custom(custom), _) => custom.boundary(before, after),
            // Where a step joins, the next sees both characters in one piece, and decides.
            (Kind::Sequence(steps), _) => {
                let mut boundaries = steps.iter().map(|step| step.boundary(before, after));
                boundaries.find(|&boundary| boundary != Boundary::Joined).unwrap_or(Boundary::Joined)
            }
            _ => match (self.long_repeats(), before, after) {
                (Some((pattern, it, _)), Some(before), Some(after))
                    if it.always_cuts(pattern, before, after) =>
                {
                    Boundary::Cut
                }
                _ => Boundary::Unknown,
            },
        }
    }

    /// Whether two characters are known to stand for each other: every text is split alike with either.
    pub fn treats_alike(&self, a: char, b: char) -> bool {
        match (&self.kind, self.scanner()) {
            (_, Ok(Scanner { automaton, .. })) => {
                automaton.codes.of(a.into()) == automaton.codes.of(b.into())
            }
            (Kind::Runs(runs), _) => runs.treats_alike(a, b),
            (Kind::Sequence(steps), _) => steps.iter().all(|step| step.treats_alike(a, b)),
            _ => false,
        }
    }

    /// The pieces of `text`.
    ///
    /// # Errors
    /// If a user's own splitter fails, or a pattern that has no automaton reaches the backtracking engine's limits.
    pub fn split(&self, text: &str) -> Result<Vec<Range<usize>>, Error> {
        let mut out = Vec::new();
        self.split_into(text, &mut out)?;
        Ok(out)
    }

    /// Appends the pieces of `text` to `out`.
    ///
    /// # Errors
    /// As for [`split`](Self::split).
    pub fn split_into(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
        match &self.kind {
            Kind::Regex(_) | Kind::Sequence(_) if self.is_compiled() => self.by_blocks(text, out)?,
            Kind::Regex(_) if self.long_repeats().is_some() => self.by_blocks(text, out)?,
            Kind::AsciiWords(..) if self.level.is_some() => self.by_blocks(text, out)?,
            Kind::AsciiWords(_, twin) => twin.for_each_match(text, |found| out.push(found))?,
            Kind::Regex(pattern) => self.by_backtracking(pattern, text, out)?,
            // A search for one character has no tables to set up, which matters on a single word.
            Kind::Literal(delimiter) => match delimiter.parse::<char>() {
                Ok(delimiter) => self.split_at(text, text.match_indices(delimiter), out),
                Err(_) => self.split_at(text, text.match_indices(delimiter.as_str()), out),
            },
            Kind::Chars(ranges) => {
                // The first few ranges cover ASCII.
                let holds = |c: char| contains(if c.is_ascii() { &ranges[..8] } else { ranges }, c);
                self.split_at(text, text.match_indices(holds), out);
            }
            Kind::Runs(runs) => runs.split(text, out),
            Kind::FixedLength(chars) => {
                let starts = text.char_indices().map(|(at, _)| at).step_by(*chars);
                out.extend(
                    starts.clone().zip(starts.skip(1).chain([text.len()])).map(|(start, end)| start..end),
                );
            }
            Kind::Scripts => script::split(text, out),
            Kind::Sequence(steps) => in_turn(steps, text, out)?,
            Kind::Custom(split) => custom::split(split.as_ref(), text, out)?,
        }
        Ok(())
    }

    /// Replaces `ranges` with the next pieces of `text`, and returns where to go on from. `from` is 0 or what an
    /// earlier call returned, and the text is done when the result is its length. A block has about a thousand pieces,
    /// or all that are left if the splitter can't stop sooner.
    ///
    /// # Errors
    /// As for [`split`](Self::split).
    #[inline]
    pub fn split_block(&self, text: &str, from: usize, ranges: &mut Ranges) -> Result<usize, Error> {
        if from >= text.len() || !text.is_char_boundary(from) {
            ranges.clear();
            return if from == text.len() {
                Ok(from)
            } else {
                Err(Error::Range { start: from, end: from, len: text.len() })
            };
        }
        if let (&Kind::AsciiWords(words, _), Some(level)) = (&self.kind, self.level) {
            return Ok(dispatch!(level, simd => ascii_words::scan(simd, words, text, from, ranges)));
        }
        if let Some((scanner, level)) = self.running_scanner() {
            return Ok(scanner.scan(level, text, from, ranges));
        }
        self.split_block_slowly(text, from, ranges)
    }

    #[inline(never)]
    fn split_block_slowly(&self, text: &str, from: usize, ranges: &mut Ranges) -> Result<usize, Error> {
        let Some((pattern, long_repeats, level)) = self.long_repeats() else {
            ranges.fill_with(from, |listed| self.split_into(&text[from..], listed))?;
            return Ok(text.len());
        };
        let (stretch, has_long_run) = long_repeats.next_stretch(pattern, text, from);
        match has_long_run {
            true => ranges
                .fill_with(from, |listed| self.by_backtracking(pattern, &text[stretch.clone()], listed))?,
            false => long_repeats.split(level, text, stretch.clone(), ranges),
        }
        Ok(stretch.end)
    }

    fn by_backtracking(
        &self,
        pattern: &Pattern,
        text: &str,
        out: &mut Vec<Range<usize>>,
    ) -> Result<(), Error> {
        let mut pieces = Collector::new(self.delimiters, out);
        pattern.for_each_match(text, |found| pieces.matched(found))?;
        pieces.finish(text.len());
        Ok(())
    }

    fn by_blocks(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
        thread_local! {
            /// Kept so that a single word costs no allocation.
            static RANGES: Cell<Ranges> = Cell::default();
        }
        let (mut ranges, mut at) = (RANGES.try_with(Cell::take).unwrap_or_default(), 0);
        while at < text.len() {
            at = self.split_block(text, at, &mut ranges)?;
            out.extend(ranges.iter());
        }
        if text.len() < 1 << 16 {
            // This fails only while the thread is ending.
            let _ = RANGES.try_with(|kept| kept.set(ranges));
        }
        Ok(())
    }

    fn split_at<'t>(
        &self,
        text: &str,
        found: impl Iterator<Item = (usize, &'t str)>,
        out: &mut Vec<Range<usize>>,
    ) {
        let mut pieces = Collector::new(self.delimiters, out);
        found.for_each(|(at, delimiter)| pieces.matched(at..at + delimiter.len()));
        pieces.finish(text.len());
    }
}

/// Runs each of `steps` on the pieces of the one before. `out` holds the pieces so far at its end.
fn in_turn(steps: &[Splitter], text: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
    let first = out.len();
    out.extend(Some(0..text.len()).filter(|all| !all.is_empty()));
    for step in steps {
        let done = out.len();
        for at in first..done {
            let (piece, new) = (out[at].clone(), out.len());
            step.split_into(&text[piece.clone()], out)?;
            out[new..]
                .iter_mut()
                .for_each(|inner| *inner = piece.start + inner.start..piece.start + inner.end);
        }
        out.drain(first..done);
    }
    Ok(())
}
