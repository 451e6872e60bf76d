//! Chooses where the word cache goes, from what the stages report about themselves.
//!
//! The earlier the cache, the more stages a hit skips. In order of preference it goes in front of everything,
//! in front of the stage that writes spaces as `▁`, or behind one of the pipeline's own splitters. A BPE that has that stage
//! [folded](super::fold) in needs no cache of words: it divides the text itself, and the parts are cached.

use tok_models::Model;
use tok_normalize::{Normalizer, Scope};
use tok_pretokenize::{Boundary, Splitter};

use super::added::Added;
use super::char_table::CharTable;
use super::escaping::Escaping;
use super::fold::Fold;
use super::isolation::{BLANKS, Isolation};
use super::report::{Reason, Report};
use super::stage::{Stage, splitter_for};
use crate::Mode;
use crate::spec::{self, AddedToken, Pattern, Spec};

/// How a pipeline runs.
pub(super) struct Plan {
    /// The stages that all text goes through.
    pub(super) ahead: Vec<Stage>,
    /// The cache that takes their pieces. Without one, they go to the cache of parts or to the model.
    pub(super) words: Option<WordPlan>,
    /// The model's pieces may have punctuation or spaces between their letters.
    pub(super) unsplit: bool,
}

/// What a word is, and what happens to one that isn't cached.
pub(super) struct WordPlan {
    /// Its pieces are the words.
    pub(super) finder: Splitter,
    pub(super) isolation: Isolation,
    /// The stages between a word and the model. None of them depends on where the word stands.
    pub(super) behind: Vec<Stage>,
    pub(super) chars: Option<CharTable>,
    /// The finder's pieces run on past a space, so only their parts are cached.
    pub(super) runs_on: bool,
    /// The same holds for long words of ideographs, since the model finds their parts quickly.
    pub(super) skips_clauses: bool,
    /// The words are stretches of one piece for a model with a running sum, and go strictly in turn.
    pub(super) is_summed: bool,
}

impl WordPlan {
    fn new(finder: Splitter, isolation: Isolation, behind: Vec<Stage>) -> Self {
        Self {
            finder,
            isolation,
            behind,
            chars: None,
            runs_on: false,
            skips_clauses: false,
            is_summed: false,
        }
    }

    /// Whether added tokens are matched behind the cache. All the stages are then behind it.
    pub(super) fn matches_added(&self) -> bool {
        self.behind.iter().any(|stage| matches!(stage, Stage::Added))
    }

    /// Whether words are cached, and some can be told to be the model's pieces.
    pub(super) fn can_be_seeded(&self) -> bool {
        !self.runs_on && (self.behind.is_empty() || self.chars.is_some())
    }

    /// Whether a word with these bytes is surely the model's piece as it stands.
    pub(super) fn leaves_alone(&self, word: &[u8]) -> bool {
        let by_table =
            || !self.matches_added() && self.chars.as_ref().is_some_and(|chars| chars.leaves_alone(word));
        self.behind.is_empty() || by_table()
    }

    /// Whether the words are the model's pieces, and may hold `next` after a letter.
    fn pieces_run_past(&self, next: char) -> bool {
        self.behind.is_empty() && self.finder.boundary(Some('a'), Some(next)) != Boundary::Cut
    }
}

impl Plan {
    /// The stages as they are, with no cache.
    pub(super) fn general(stages: &[Stage]) -> Self {
        Self { ahead: stages.to_vec(), words: None, unsplit: false }
    }

    pub(super) fn choose(
        stages: &[Stage],
        fold: Fold,
        added: &Added,
        model: &dyn Model,
        mode: Mode,
        report: &mut Report,
    ) -> Self {
        if matches!(fold, Fold::Marker(_)) && model.divides_by_neighbours() {
            report.taken.push("word cache of the parts that the model finds in the whole text".into());
            return Self { unsplit: true, ..Self::general(stages) };
        }
        let places: [(&str, &dyn Fn() -> Planned); 3] = [
            ("word cache in front of the normalizers", &|| raw_words(stages, &added.normalized.tokens, mode)),
            ("word cache in front of writing spaces as a marker", &|| spaced_words(stages, model, mode)),
            ("word cache behind a splitter", &|| pieces(stages)),
        ];
        let planned = places.into_iter().find_map(|(name, plan)| report.note(name, plan()));
        let Some((ahead, mut words)) = planned else { return Self::general(stages) };

        let is_one_piece = matches!(words.isolation, Isolation::WordEnd { .. });
        words.is_summed = is_one_piece && model.running_sum().is_some();
        words.skips_clauses = model.divides_by_neighbours();
        words.runs_on = model.divides_by_neighbours() && words.pieces_run_past(' ');
        if words.chars.is_some() {
            report.taken.push("one table for the stages of a plain word".into());
        }
        if words.runs_on {
            report.taken.push("pieces that run on past a word are cached in parts".into());
        }
        let unsplit = is_one_piece || words.pieces_run_past(' ') || words.pieces_run_past('=');
        Self { ahead, words: Some(words), unsplit }
    }

    /// The marker before which the model's one piece is divided into words.
    pub(super) fn marker(&self) -> Option<char> {
        match self.words.as_ref()?.isolation {
            Isolation::WordEnd { marker, .. } => Some(marker),
            _ => None,
        }
    }
}

/// `stages` without a last one that splits at spaces just after they have all become a marker, as Gemma's does.
pub(super) fn without_idle_splitter<'a>(spec: &Spec, stages: &'a [Stage]) -> &'a [Stage] {
    match (&spec.splitters[..], stages) {
        (
            [spec::Splitter::Pattern { pattern: Pattern::Literal(text), invert: false, .. }],
            [.., Stage::Rewrite(escape), Stage::Split(_)],
        ) if text == " " && escape.before_escaping().is_some_and(|(_, marker)| marker != ' ') => {
            &stages[..stages.len() - 1]
        }
        _ => stages,
    }
}

/// `stages` with each run of splitters that compiles into one automaton made a single stage.
pub(super) fn fuse_splitters(stages: &[Stage]) -> Vec<Stage> {
    let fuse = |run: &[Stage]| {
        let all =
            (run.len() > 1).then(|| Splitter::sequence(run.iter().filter_map(Stage::splitter).cloned()));
        all.filter(Splitter::is_compiled).map_or_else(|| run.to_vec(), |all| vec![Stage::Split(all)])
    };
    stages.chunk_by(|a, b| a.splitter().and(b.splitter()).is_some()).flat_map(fuse).collect()
}

/// The stages ahead of a cache, and the rest.
type Planned = Result<(Vec<Stage>, WordPlan), Reason>;

/// The words are what lies between ASCII whitespace in the raw text, and every stage runs behind the cache.
///
/// That is right if such whitespace stays whitespace through the normalizers, none of them reads across it, and the
/// first splitter drops it and cuts on both its sides. The text's pieces are then its words' pieces. It would be wrong
/// for GPT-2, whose splitter keeps the space in ` cat`, or with a normalizer that replaces `New York`.
///
/// `tokens` are the added tokens that are matched in normalized text. Each must lie within a word, and must match
/// whoever wrote the text.
fn raw_words(stages: &[Stage], tokens: &[AddedToken], mode: Mode) -> Planned {
    let normalizers: Vec<&Normalizer> = stages.iter().map_while(Stage::normalizer).collect();
    let ([Stage::Added, Stage::Split(splitter), ..] | [Stage::Split(splitter), ..]) =
        &stages[normalizers.len()..]
    else {
        return Err("no splitter follows the normalizers");
    };
    let leaves_word = |token: &AddedToken| {
        token.lstrip || token.rstrip || token.content.is_empty() || token.content.contains(BLANKS)
    };
    let cuts_around =
        |first, last| [splitter.boundary(None, first), splitter.boundary(last, None)] == [Boundary::Cut; 2];
    let drops = |&c: &char| {
        cuts_around(Some(c), Some(c)) && splitter.split(&c.to_string()).is_ok_and(|it| it.is_empty())
    };
    if !BLANKS.iter().all(drops) {
        return Err("the first splitter doesn't promise to drop whitespace");
    } else if stages.iter().any(Stage::depends_on_place) {
        return Err("the first word of a text is treated differently");
    } else if !normalizers.iter().all(|normalizer| keeps_blanks(normalizer)) {
        return Err("a normalizer may read across whitespace");
    } else if tokens.iter().any(|token| token.special || leaves_word(token)) {
        return Err("a normalized added token is special, or holds or takes whitespace");
    }

    let by_grapheme = |normalizer: &&Normalizer| normalizer.properties().scope == Scope::Grapheme;
    let isolation = match normalizers.split(by_grapheme).collect::<Vec<_>>()[..] {
        [_] => Isolation::Always,
        [before, _] if before.iter().all(|normalizer| keeps_ascii(normalizer)) => {
            let all = || Normalizer::sequence(before.iter().copied().cloned());
            Isolation::OwnGraphemes { before: (!before.is_empty()).then(all) }
        }
        _ => return Err("a normalizer changes the graphemes that a later one reads"),
    };

    // Punctuation can end a word too, if the splitter isolates it and no normalizer reads across it. NFC does: it makes
    // `≠` of `=` and U+0338.
    let all = Normalizer::sequence(normalizers.iter().copied().cloned());
    let stays_alone = |c: char| {
        let text = all.normalize(&c.to_string()).map(String::from).unwrap_or_default();
        let reads_it = |token: &AddedToken| token.single_word || token.content.contains(|c| text.contains(c));
        !text.is_empty()
            && cuts_around(text.chars().next(), text.chars().next_back())
            && !tokens.iter().any(reads_it)
    };
    let punctuation = all.properties().scope == Scope::Char
        && ('!'..='~').filter(char::is_ascii_punctuation).all(stays_alone);
    let ideographs =
        punctuation && normalizers.first().is_some_and(|first| first.properties().pads_ideographs);
    let finder = splitter_for(Splitter::ascii_words(punctuation, ideographs), mode);
    let words =
        WordPlan { chars: CharTable::new(stages), ..WordPlan::new(finder, isolation, stages.to_vec()) };
    Ok((Vec::new(), words))
}

/// Whether a normalizer turns ASCII whitespace into such whitespace, and reads nothing across it but graphemes.
fn keeps_blanks(normalizer: &Normalizer) -> bool {
    let stays_blank = |blank: &str| {
        normalizer.normalize(blank).is_ok_and(|text| !text.is_empty() && text.trim_matches(BLANKS).is_empty())
    };
    match normalizer.properties().scope {
        Scope::Char | Scope::Combining | Scope::Grapheme => {
            [" ", "\t", "\n", "\r", "\r\n"].into_iter().all(stays_blank)
        }
        Scope::Literal(text) => !text.contains(BLANKS),
        _ => false,
    }
}

/// Whether a normalizer makes ASCII of ASCII, and deletes no letter or digit.
fn keeps_ascii(normalizer: &Normalizer) -> bool {
    let keeps = |text: &str| {
        let is_needed = text.contains(char::is_alphanumeric);
        normalizer.normalize(text).is_ok_and(|text| text.is_ascii() && !(is_needed && text.is_empty()))
    };
    match normalizer.properties().scope {
        Scope::Literal(text) => keeps(&text),
        _ => ('\0'..='\x7f').all(|c| keeps(c.encode_utf8(&mut [0; 4]))),
    }
}

/// The words are found just before spaces become markers, each with the spaces that lead it.
///
/// With a splitter that cuts before each marker, they are its pieces or runs of them. Without one the model gets the whole text, and must say
/// where no token crosses.
fn spaced_words(stages: &[Stage], model: &dyn Model, mode: Mode) -> Planned {
    let Escaping { before, marker, splitter } = Escaping::of(stages)?;
    let isolation = match &splitter {
        Some(splitter) if splitter.boundary(None, Some(marker)) == Boundary::Cut => Isolation::Always,
        Some(_) => return Err("the last splitter doesn't cut before each marker"),
        None => {
            let ends_word =
                model.running_sum().map_or_else(|| model.word_ends(marker), |it| it.word_ends(marker));
            let ends_word = ends_word.ok_or("the model doesn't promise that words can be tokenized apart")?;
            Isolation::WordEnd { marker, ends_word }
        }
    };

    let escape = Stage::Rewrite(Normalizer::replace(" ", &marker.to_string()));
    let behind = std::iter::once(escape).chain(splitter.map(Stage::Split)).collect();
    Ok((before, WordPlan::new(splitter_for(Splitter::spaced_words(), mode), isolation, behind)))
}

/// The words are the pieces of one of the pipeline's own splitters, which is always right, since later stages see one
/// piece at a time anyway. The best is the first that gives pieces as short as words, and otherwise the last.
fn pieces(stages: &[Stage]) -> Planned {
    let mut candidates = (stages.iter().enumerate())
        .filter_map(|(at, stage)| Some((&stages[..at], stage.splitter()?, &stages[at + 1..])))
        .filter(|(_, _, behind)| !behind.iter().any(Stage::depends_on_place));
    let ends_words =
        |(_, splitter, _): &(_, &Splitter, _)| splitter.boundary(Some('a'), Some(' ')) == Boundary::Cut;
    let best = candidates.clone().find(ends_words).or(candidates.next_back());
    let (ahead, finder, behind) = best.ok_or("no splitter's pieces are encoded alike wherever they stand")?;
    Ok((ahead.to_vec(), WordPlan::new(finder.clone(), Isolation::Always, behind.to_vec())))
}
