//! Mutators in a row.

use crate::mutator::Kind;
use crate::{Episode, Error, Mutator, Rng, Seed, Stage, TeacherMutator, episodes};

/// A teacher: any source of episodes.
pub type Episodes<'a> = Box<dyn Iterator<Item = Result<Episode, Error>> + Send + 'a>;

/// Mutators that apply from left to right. One pipeline serves any number of runs, on any threads.
///
/// ```
/// use tok_mutators::{Example, Mutator, Pipeline, Rng, Seed};
///
/// let shout = Mutator::example(|mut example: Example, _: &mut Rng| {
///     example.text.make_ascii_uppercase();
///     Ok(example)
/// });
/// let pipeline = Pipeline::new().then(shout);
/// let mut episodes = pipeline.apply([Ok(vec![Example::new("hi").label("hello")])], Seed::new(0));
/// assert_eq!(episodes.next().unwrap()?[0].text, "HI");
/// # Ok::<(), tok_mutators::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Pipeline(Vec<Mutator>);

impl Pipeline {
    /// A pipeline that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a stage at the end.
    pub fn then(mut self, mutator: Mutator) -> Self {
        self.0.push(mutator);
        self
    }

    /// Whether there are no stages.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The mutated episodes, made as they are asked for. They end after the first error.
    pub fn apply<'a>(
        &'a self,
        teacher: impl IntoIterator<Item = Result<Episode, Error>, IntoIter: Send + 'a>,
        seed: Seed,
    ) -> Episodes<'a> {
        self.stack(Box::new(teacher.into_iter().filter(has_content)), seed)
    }

    fn stack<'a>(&'a self, mut stream: Episodes<'a>, seed: Seed) -> Episodes<'a> {
        for (Mutator(kind), index) in self.0.iter().zip(0..) {
            let seed = seed.branch(index);
            stream = match kind {
                Kind::Example(mutator) => each_episode(stream, seed, |episode, rng| {
                    episode.into_iter().map(|example| mutator.mutate(example, rng)).collect()
                }),
                Kind::Episode(mutator) => {
                    each_episode(stream, seed, |episode, rng| mutator.mutate(episode, rng))
                }
                Kind::Teacher(mutator) => whole_stream(stream, seed, mutator.as_ref()),
            };
        }
        let mut failed = false;
        Box::new(std::iter::from_fn(move || {
            if failed { None } else { stream.next().inspect(|item| failed = item.is_err()) }
        }))
    }
}

fn has_content(item: &Result<Episode, Error>) -> bool {
    !item.as_ref().is_ok_and(Vec::is_empty)
}

fn each_episode<'a>(
    stream: Episodes<'a>,
    seed: Seed,
    mutate: impl Fn(Episode, &mut Rng) -> Result<Episode, Error> + Send + 'a,
) -> Episodes<'a> {
    let mutated = stream.zip(0..).map(move |(episode, index)| mutate(episode?, &mut seed.rng(index)));
    Box::new(mutated.filter(has_content))
}

/// Leads an error around the mutator, which so needn't handle any.
fn whole_stream<'a>(stream: Episodes<'a>, seed: Seed, mutator: &'a dyn TeacherMutator) -> Episodes<'a> {
    let stage = Stage::new(seed);
    let (at_input, at_output) = (stage.clone(), stage.clone());
    let mut good = stream.map_while(move |episode| episode.map_err(|error| at_input.fail(error)).ok()).fuse();
    let mut rest = Episode::new().into_iter();
    let examples = std::iter::from_fn(move || {
        let starts = rest.len() == 0;
        if starts {
            rest = good.next()?.into_iter();
        }
        Some((rest.next()?, starts))
    });
    let mut mutated = episodes(mutator.mutate(Box::new(examples), stage));
    Box::new(std::iter::from_fn(move || mutated.next().map(Ok).or_else(|| at_output.take_failure().map(Err))))
}
