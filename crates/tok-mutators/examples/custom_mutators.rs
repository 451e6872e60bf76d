//! A mutator of each kind, registered by name and chained with a built-in one.

use tok_mutators::{
    Entry, Episode, EpisodeMutator, Error, Example, ExampleMutator, Examples, Mutator, Registry, Rng, Seed,
    Stage, TeacherMutator,
};

/// Shouts some of the texts.
struct Shout(f64);

impl ExampleMutator for Shout {
    fn mutate(&self, mut example: Example, rng: &mut Rng) -> Result<Example, Error> {
        if rng.chance(self.0) {
            example.text = example.text.to_uppercase();
        }
        Ok(example)
    }
}

/// Ends each episode after a random turn.
struct HangUp;

impl EpisodeMutator for HangUp {
    fn mutate(&self, mut episode: Episode, rng: &mut Rng) -> Result<Episode, Error> {
        episode.truncate(1 + rng.below(episode.len()));
        Ok(episode)
    }
}

/// Starts a new episode after each goodbye.
struct SplitAtGoodbye;

impl TeacherMutator for SplitAtGoodbye {
    fn mutate<'a>(&'a self, examples: Examples<'a>, _: Stage) -> Examples<'a> {
        Box::new(examples.scan(false, |after_goodbye, (example, starts)| {
            let split = std::mem::replace(after_goodbye, example.text.contains("bye"));
            Some((example, starts || split))
        }))
    }
}

fn main() -> Result<(), Error> {
    let shout = Entry::new("shout", "Shouts some of the texts.", |arguments| {
        Ok(Mutator::example(Shout(arguments.probability("rate")?)))
    });
    let registry = Registry::new()
        .with(shout.parameter("rate", Some("0.5"), "the chance for each text"))
        .with(Entry::new("hang_up", "Ends each episode early.", |_| Ok(Mutator::episode(HangUp))))
        .with(Entry::new("split", "Splits at each goodbye.", |_| Ok(Mutator::teacher(SplitAtGoodbye))));
    let pipeline = registry.parse("split,hang_up,shout(rate=0.7),flatten")?;

    let turns =
        [("A tea, please", "Here."), ("Thanks, bye", "Bye!"), ("Me again", "Yes?"), ("Sugar?", "There.")];
    let episode: Episode = turns.map(|(text, label)| Example::new(text).label(label)).into();
    for epoch in 0..2 {
        for mutated in pipeline.apply([Ok(episode.clone())], Seed::new(1).epoch(epoch)) {
            mutated?.iter().for_each(|turn| println!("epoch {epoch}: {:?} -> {:?}", turn.text, turn.labels));
        }
    }
    Ok(())
}
