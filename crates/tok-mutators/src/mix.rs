//! Several teachers as one.

use crate::{Episode, Episodes, Error, Rng, Seed};

/// Takes each next episode from one of several teachers, chosen by weight. No episode is repeated.
#[must_use]
pub struct Mix<'a> {
    teachers: Vec<(Episodes<'a>, f64)>,
    rng: Rng,
    stop_at_first_end: bool,
}

impl<'a> Mix<'a> {
    /// A mix of no teachers yet, which goes on until all have ended.
    pub fn new(seed: Seed) -> Self {
        Self { teachers: Vec::new(), rng: seed.rng(0), stop_at_first_end: false }
    }

    /// Adds a teacher. Its share of the episodes is its share of the weights.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the weight is negative or not finite.
    pub fn with(mut self, teacher: Episodes<'a>, weight: f64) -> Result<Self, Error> {
        if !(0.0..1e300).contains(&weight) {
            return Err(Error::Invalid(format!("the weight {weight} is not a finite number of 0 or more")));
        }
        if weight > 0.0 {
            self.teachers.push((teacher, weight));
        }
        Ok(self)
    }

    /// Whether to end when one teacher does, so that the shares hold for the whole output.
    pub fn stop_at_first_end(self, stop_at_first_end: bool) -> Self {
        Self { stop_at_first_end, ..self }
    }
}

impl Iterator for Mix<'_> {
    type Item = Result<Episode, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let last = self.teachers.len().checked_sub(1)?;
            let mut left = self.rng.fraction() * self.teachers.iter().map(|(_, weight)| weight).sum::<f64>();
            let reached = self.teachers.iter().position(|(_, weight)| {
                left -= weight;
                left < 0.0
            });
            let chosen = reached.unwrap_or(last);
            match self.teachers[chosen].0.next() {
                Some(item) => return Some(item),
                None if self.stop_at_first_end => self.teachers.clear(),
                None => drop(self.teachers.remove(chosen)),
            }
        }
    }
}
