//! BPE and WordPiece: spell each word in single symbols, and keep merging the best adjacent pair.

mod cells;
mod commonest;
mod merger;
mod pairs;
mod plain;
mod queue;
mod records;
mod score;
mod speller;
mod symbols;

use self::merger::Merger;
use self::pairs::Pairs;
pub use self::score::Criterion;
use self::speller::{GAP, Speller};
use self::symbols::Symbols;
use super::{Monitor, Options, Phase, WordCounts, report};
use crate::{BpeOptions, Error, Merge, Vocab};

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

/// Learns BPE over the words' bytes, and writes each byte in the tokens as its character in `alphabet`.
///
/// The result is that of [`bpe`] on words that are written so, with all of `alphabet` for an initial alphabet.
///
/// # Errors
/// As for [`bpe`].
pub fn bpe_in_alphabet(
    words: &WordCounts,
    alphabet: &[char; 256],
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<(Vocab, Vec<Merge>), Error> {
    options.check()?;
    words.check()?;
    let mut symbols = Symbols::new("", "", options);
    let speller = Speller::in_alphabet(alphabet, &mut symbols);
    from_speller(words, &speller, symbols, Criterion::Frequency, options, monitor)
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
    let counted = || words.iter().filter(|(_, count)| *count > 0);
    let mut merger = merger(Criterion::Frequency, counted().map(|(ids, _)| ids.len()).sum(), options)?;
    let mut weight = 0u64;
    for (ids, count) in counted() {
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
    let speller = Speller::new(words, spelling, options, &mut symbols);
    from_speller(words, &speller, symbols, criterion, options, monitor)
}

/// `symbols` has the reserved tokens and the speller's alphabet.
fn from_speller(
    words: &WordCounts,
    speller: &Speller<'_>,
    symbols: Symbols,
    criterion: Criterion,
    options: &Options,
    monitor: Monitor<'_>,
) -> Result<(Vocab, Vec<Merge>), Error> {
    let room = options.room(options.reserved.len(), symbols.len() - options.reserved.len())?;
    let counted = || words.iter().filter(|&(_, count)| count > 0);
    let length: usize = counted().map(|(word, _)| speller.length(word)).sum();
    let mut merger = merger(criterion, length, options)?;
    let mut ids = Vec::new();
    for (word, count) in counted() {
        ids.clear();
        speller.spell(word, &mut ids);
        ids.split(|&id| id == GAP).for_each(|stretch| merger.push(stretch, count));
        options.afford(merger.memory())?;
    }
    learn(&mut *merger, symbols, room, options, monitor)
}

/// A merger for words with at most so many symbols in all.
fn merger(criterion: Criterion, symbols: usize, options: &Options) -> Result<Box<dyn Merger>, Error> {
    options.afford(symbols.saturating_mul(pairs::PER_SYMBOL))?;
    let unlimited = options.vocab_size.is_none() && options.max_merges.is_none();
    let min_count = options.min_frequency.unwrap_or(if unlimited { 2 } else { 1 }).max(1);
    let rule = score::Rule { criterion, ties: options.ties, min_count };
    Ok(match criterion {
        _ if options.plain => Box::new(plain::Plain::new(rule)),
        Criterion::Frequency => Box::new(commonest::Commonest::new(rule, Pairs::new(symbols, min_count))),
        _ => Box::new(queue::Queue::new(rule, Pairs::new(symbols, min_count))),
    })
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
