//! `paraphrase`: says the same in other words, through a [`Rewriter`].

use super::scope::Scope;
use super::table::Table;
use super::words;
use crate::mutator::flagged;
use crate::{
    Arguments, Draft, Entry, Episode, Error, Examples, Mutator, Rewriter, Rng, Stage, TeacherMutator,
    episodes,
};

/// The most episodes to hold back while a batch fills.
const LOOK_AHEAD: usize = 1024;

impl Rewriter for Table {
    fn rewrite(&self, drafts: &mut [Draft]) -> Result<(), Error> {
        for draft in drafts {
            let mut rng = Rng::new(draft.seed);
            draft.text =
                words::replace(&draft.text, self.longest, |phrase, _| rng.choose(self.get(phrase)?).cloned());
        }
        Ok(())
    }
}

pub fn entry() -> Entry {
    let entry =
        Entry::new("paraphrase", "Rewrites each line, with a phrase table or a local instruct model.", build)
            .parameter("table", None, "a file of rows `phrase,paraphrase,...`")
            .parameter("model", None, "an instruct model's folder or hub id, to use instead")
            .parameter("prompt", None, "the model's instruction, in place of the built-in one")
            .parameter("temperature", Some("0.7"), "how freely the model chooses; 0 is greedy")
            .parameter("rate", Some("1"), "the chance for each line");
    Scope::declare(entry, "text", "true")
}

struct Paraphrase {
    rewriter: Box<dyn Rewriter>,
    scope: Scope,
    rate: f64,
}

fn build(arguments: &Arguments<'_>) -> Result<Mutator, Error> {
    let (scope, rate) = (Scope::new(arguments)?, arguments.probability("rate")?);
    let rewriter = match (arguments.text("table"), arguments.text("model")) {
        (Some(path), None) => Box::new(Table::load(arguments, path)?),
        (None, Some(name)) => arguments.load_model(name)?,
        _ => return Err(arguments.invalid("it needs either table=FILE or model=NAME")),
    };
    Ok(Mutator::teacher(Paraphrase { rewriter, scope, rate }))
}

impl Paraphrase {
    /// Goes over a batch's lines twice: to gather the drafts, and to put the results in their places.
    fn next_batch(&self, input: &mut impl Iterator<Item = (Episode, Rng)>) -> Result<Vec<Episode>, Error> {
        let (mut batch, mut drafts, mut chosen) = (Vec::new(), Vec::new(), Vec::new());
        for (episode, mut rng) in input.take(LOOK_AHEAD) {
            self.scope.change_lines(&mut episode.clone(), |line| {
                let draft =
                    rng.chance(self.rate).then(|| Draft { text: line.to_owned(), seed: rng.next_u64() });
                chosen.push(draft.is_some());
                drafts.extend(draft);
                String::new()
            });
            batch.push(episode);
            if drafts.len() >= self.rewriter.batch_size() {
                break;
            }
        }
        self.rewriter.rewrite(&mut drafts)?;
        let mut drafts = drafts.into_iter();
        let mut results = chosen.into_iter().map(|chosen| chosen.then(|| drafts.next())?);
        for episode in &mut batch {
            self.scope.change_lines(episode, |line| {
                results.next().flatten().map_or_else(|| line.to_owned(), |draft| draft.text)
            });
        }
        Ok(batch)
    }
}

impl TeacherMutator for Paraphrase {
    fn mutate<'a>(&'a self, examples: Examples<'a>, stage: Stage) -> Examples<'a> {
        let draws = stage.clone();
        let mut input = episodes(examples).zip((0..).map(move |index| draws.rng(index)));
        let batches = std::iter::from_fn(move || {
            self.next_batch(&mut input)
                .map_err(|error| stage.fail(error))
                .ok()
                .filter(|batch| !batch.is_empty())
        });
        Box::new(batches.flatten().flat_map(flagged))
    }
}
