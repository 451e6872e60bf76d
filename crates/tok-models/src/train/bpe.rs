//! BPE and WordPiece: spell each word in single symbols, and keep merging the best adjacent pair.

mod merger;
mod pairs;
mod plain;
mod queue;
mod score;
mod symbols;

use std::collections::BTreeSet;

use ahash::AHashMap;

use self::merger::Merger;
pub use self::score::Criterion;
use self::symbols::Symbols;
use super::{Monitor, Options, Phase, WordCounts, alphabet, report};
use crate::{BpeOptions, Error, Merge, Vocab};

/// Stands in a spelled word for a character that has no token. Nothing merges across it.
const GAP: u32 = u32::MAX;

/// Learns BPE. The ids go to the reserved tokens, the alphabet in order, and then one for each merge.
///
/// `spelling` says whether words start as bytes or characters, and with what prefix or suffix. Pass the same to
/// [`Bpe::from_merges`](crate::Bpe::from_merges).
///
/// # Errors
/// If there are no words, the options can't be met on them, or the monitor stops it.
pub fn bpe(
    words: &WordCounts,
    spelling: &BpeOptions,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<(Vocab, Vec<Merge>), Error> {
    from_alphabet(words, spelling, Criterion::Frequency, options, monitor)
}

/// Learns a WordPiece vocabulary, in which a token that continues a word starts with `prefix`.
///
/// # Errors
/// If there are no words, the options can't be met on them, or the monitor stops it.
pub fn wordpiece(
    words: &WordCounts,
    prefix: &str,
    criterion: Criterion,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<Vocab, Error> {
    let spelling = BpeOptions { continuing_prefix: prefix.into(), ..BpeOptions::default() };
    Ok(from_alphabet(words, &spelling, criterion, options, monitor)?.0)
}

/// Learns more merges for a BPE model, to go after its own. New tokens take the ids after the last of `vocab`.
///
/// `words` are as the model encodes them now, each with its count. A merge drops `prefix` from its second token.
///
/// # Errors
/// If the options can't be met, or the monitor stops it.
pub fn extend_bpe(
    vocab: &Vocab,
    prefix: &str,
    words: &[(Vec<u32>, u64)],
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<(Vocab, Vec<Merge>), Error> {
    options.check()?;
    let mut merger = merger(Criterion::Frequency, options);
    let mut weight = 0u64;
    for (ids, count) in words.iter().filter(|(_, count)| *count > 0) {
        if let Some(id) = ids.iter().find(|&&id| vocab.token(id).is_none()) {
            return Err(Error::Invalid(format!("a word has the id {id}, which has no token")));
        }
        weight = weight.saturating_add(count.saturating_mul(ids.len() as u64));
        if weight == u64::MAX {
            return Err(Error::Invalid("the counts add up to more than 64 bits hold".into()));
        }
        merger.push(ids, *count);
        options.afford(merger.memory())?;
    }
    if weight == 0 {
        return Err(Error::EmptyCorpus);
    }
    let room = options.room(vocab.len(), 0)?;
    learn(&mut *merger, Symbols::of(vocab, prefix, options), room, options, monitor)
}

fn from_alphabet(
    words: &WordCounts,
    spelling: &BpeOptions,
    criterion: Criterion,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<(Vocab, Vec<Merge>), Error> {
    options.check()?;
    words.check()?;
    let mut symbols = match spelling.bytes {
        true => Symbols::new("", "", options),
        false => Symbols::new(&spelling.continuing_prefix, &spelling.end_of_word_suffix, options),
    };
    for token in &options.reserved {
        symbols.intern(token.as_bytes());
    }
    let speller = Speller::new(words, spelling, options, &mut symbols);
    let room = options.room(options.reserved.len(), symbols.len() - options.reserved.len())?;

    let length = |word: &str| if spelling.bytes { word.len() } else { word.chars().count() };
    if options.max_memory.is_some() {
        // This only saves time: it tells at once how far over the limit a large corpus is.
        options.afford(
            words
                .iter()
                .filter(|&(_, count)| count > 0)
                .map(|(word, _)| length(word) * pairs::PER_SYMBOL)
                .sum(),
        )?;
    }
    let (mut merger, mut ids) = (merger(criterion, options), Vec::new());
    for (word, count) in words.iter().filter(|&(_, count)| count > 0) {
        ids.clear();
        speller.spell(word, &mut ids);
        ids.split(|&id| id == GAP).for_each(|stretch| merger.push(stretch, count));
        options.afford(merger.memory())?;
    }
    learn(&mut *merger, symbols, room, options, monitor)
}

fn merger(criterion: Criterion, options: &Options) -> Box<dyn Merger> {
    let unlimited = options.vocab_size.is_none() && options.max_merges.is_none();
    let min_count = options.min_frequency.unwrap_or(if unlimited { 2 } else { 1 }).max(1);
    let rule = score::Rule { criterion, ties: options.ties, min_count };
    if options.plain { Box::new(plain::Plain::new(rule)) } else { Box::new(queue::Queue::new(rule)) }
}

fn learn(
    merger: &mut dyn Merger,
    mut symbols: Symbols,
    room: usize,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<(Vocab, Vec<Merge>), Error> {
    let most = room.min(options.max_merges.unwrap_or(usize::MAX));
    let total = options.vocab_size.or(options.max_merges).map(|_| most);
    let mut merges = Vec::new();
    while merges.len() < most {
        if merges.len() < 64 || merges.len().is_multiple_of(64) {
            report(monitor, Phase::Merging, merges.len(), total)?;
        }
        let Some([left, right]) = merger.best(&symbols) else {
            options.accept(symbols.len())?;
            break;
        };
        let merge = Merge { left, right, result: symbols.join(left, right) };
        merger.merge(merge);
        merges.push(merge);
        options.afford(merger.memory())?;
    }
    report(monitor, Phase::Merging, merges.len(), Some(merges.len()))?;
    Ok((symbols.into_vocab()?, merges))
}

/// A character, and whether it carries the prefix and the suffix.
type Form = (bool, bool, char);

/// Turns a word into its first symbols.
enum Speller<'a> {
    Bytes(Vec<u32>),
    Chars { spelling: &'a BpeOptions, ids: AHashMap<Form, u32>, last: Option<u32> },
}

impl<'a> Speller<'a> {
    /// Adds the alphabet to `symbols`: each character bare, and then in the other forms that the words need.
    fn new(words: &WordCounts, spelling: &'a BpeOptions, options: &Options, symbols: &mut Symbols) -> Self {
        if spelling.bytes {
            return Self::Bytes((0..=255).map(|byte| symbols.intern(&[byte])).collect());
        }
        let (prefix, suffix) = (&spelling.continuing_prefix, &spelling.end_of_word_suffix);
        let alphabet = alphabet::choose(words, options);
        let mut needed: BTreeSet<Form> = alphabet.iter().map(|&c| (false, false, c)).collect();
        if !prefix.is_empty() || !suffix.is_empty() {
            let seen: ahash::AHashSet<Form> =
                words.iter().flat_map(|(word, _)| forms(word, spelling)).collect();
            needed.extend(seen.into_iter().filter(|form| alphabet.binary_search(&form.2).is_ok()));
            let everywhere = |&c: &char| {
                let (long, short) = (String::from_iter([c; 3]), String::from(c));
                Vec::from_iter(forms(&long, spelling).chain(forms(&short, spelling)))
            };
            needed.extend(options.initial_alphabet.iter().flat_map(everywhere));
            // A character must also be spelled in the places where the corpus happens not to have it, if the size
            // allows. One that is only ever a word of its own may be so by the splitter's rule, as Chinese is in BERT.
            let in_longer_words: ahash::AHashSet<char> = words
                .iter()
                .flat_map(|(word, _)| word.chars().filter(|c| c.len_utf8() < word.len()))
                .collect();
            let may_move = |c: &&char| {
                c.is_lowercase() || c.is_uppercase() || c.is_numeric() || in_longer_words.contains(c)
            };
            let all = &needed | &alphabet.iter().filter(may_move).flat_map(everywhere).collect();
            if options.room(options.reserved.len(), all.len()).is_ok() {
                needed = all;
            }
        }
        let intern = |form @ (continues, ends, c): Form| {
            let (prefix, suffix) =
                (if continues { &**prefix } else { "" }, if ends { &**suffix } else { "" });
            (form, symbols.intern(format!("{prefix}{c}{suffix}").as_bytes()))
        };
        let ids = needed.into_iter().map(intern).collect();
        let last =
            (spelling.separate_suffix && !suffix.is_empty()).then(|| symbols.intern(suffix.as_bytes()));
        Self::Chars { spelling, ids, last }
    }

    fn spell(&self, word: &str, out: &mut Vec<u32>) {
        match self {
            Self::Bytes(ids) => out.extend(word.bytes().map(|byte| ids[usize::from(byte)])),
            Self::Chars { spelling, ids, last } => {
                out.extend(forms(word, spelling).map(|form| ids.get(&form).copied().unwrap_or(GAP)));
                out.extend(last);
            }
        }
    }
}

fn forms<'a>(word: &'a str, spelling: &BpeOptions) -> impl Iterator<Item = Form> + use<'a> {
    let prefixed = !spelling.continuing_prefix.is_empty();
    let glued = !spelling.end_of_word_suffix.is_empty() && !spelling.separate_suffix;
    word.char_indices().map(move |(at, c)| (prefixed && at > 0, glued && at + c.len_utf8() == word.len(), c))
}
