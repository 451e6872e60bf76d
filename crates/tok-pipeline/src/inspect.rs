//! Looking inside the pipeline: the pieces that the model sees, and its runners-up.

use crate::engine::{Call, Kind, Visitor};
use crate::output::Output;
use crate::{EncodeOptions, Error, Tokenizer};

impl Tokenizer {
    /// Calls `each` with every piece that the model would get, in order. Added tokens are left out.
    ///
    /// # Errors
    /// If a pattern that has no automaton reaches the backtracking engine's limits, or a user's own stage fails.
    #[cfg(feature = "train")]
    pub(crate) fn for_each_piece(&self, text: &str, mut each: impl FnMut(&str)) -> Result<(), Error> {
        let mut visitor = |piece: &str, _| {
            each(piece);
            Ok(())
        };
        self.visit(text, &EncodeOptions::new(), usize::MAX, &mut visitor).map(drop)
    }

    /// The same pieces many at a time, as a text with their starts and ends in it. `ranges` is working memory.
    #[cfg(feature = "train")]
    pub(crate) fn for_each_block_of_pieces(
        &self,
        text: &str,
        ranges: &mut tok_pretokenize::Ranges,
        mut each: impl FnMut(&str, &[usize], &[usize]),
    ) -> Result<(), Error> {
        let Some((depth, splitter)) = self.inner.engine.last_splitter() else {
            return self.for_each_piece(text, |piece| each(piece, &[0], &[piece.len()]));
        };
        let mut split = |text: &str, _| {
            let mut position = 0;
            while position < text.len() {
                position = splitter.split_block(text, position, ranges)?;
                each(text, ranges.starts(), ranges.ends());
            }
            Ok(())
        };
        self.visit(text, &EncodeOptions::new(), depth, &mut split).map(drop)
    }

    /// The pieces of `text` after each stage, and last its tokens. The names are for people, and may change.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into).
    pub fn stages(&self, text: &str, options: &EncodeOptions) -> Result<Vec<(String, Vec<String>)>, Error> {
        let names =
            |ids: &[u32]| ids.iter().map(|&id| self.id_to_token(id).unwrap_or_default()).collect::<Vec<_>>();
        let mut stages = Vec::new();
        for (name, depth) in self.inner.engine.stage_depths()? {
            let mut pieces = Vec::new();
            let added = self.visit(text, options, depth, &mut |piece, added_before| {
                pieces.push((added_before, piece.to_owned()));
                Ok(())
            })?;
            let (mut all, mut done) = (Vec::new(), 0);
            for (added_before, piece) in pieces {
                all.extend(names(&added[done..added_before]).into_iter().chain([piece]));
                done = added_before;
            }
            stages.push((name, [all, names(&added[done..])].concat()));
        }
        let mut ids = Vec::new();
        self.encode_into(text, options, &mut ids)?;
        stages.push(("tokens".to_owned(), names(&ids)));
        Ok(stages)
    }

    /// The `n` likeliest encodings of `text` under a Unigram model, best first, with the template and with their
    /// log probabilities.
    ///
    /// # Errors
    /// As for [`encode`](Self::encode), and if the model is not Unigram.
    pub fn nbest(&self, text: &str, n: usize) -> Result<Vec<(Vec<u32>, f64)>, Error> {
        let Kind::Unigram(unigram) = &self.inner.engine.model.kind else {
            return Err(Error::Options("only a Unigram model has n best encodings".into()));
        };
        let mut pieces = Vec::new();
        let added = self.visit(text, &EncodeOptions::new(), usize::MAX, &mut |piece, added_before| {
            pieces.push((added_before, unigram.nbest(piece, n)?));
            Ok(())
        })?;

        // After each piece, the best n of the ways so far: each is a score, the way it extends, and its choice here.
        let mut ways: Vec<Vec<(f64, usize, usize)>> = vec![vec![(0.0, 0, 0)]];
        for (_, choices) in &pieces {
            let earlier = ways[ways.len() - 1].iter().enumerate();
            let extend = |(way, &(score, ..)): (usize, &(f64, usize, usize))| {
                // Both lists are sorted, so a choice this far down is beaten by n others.
                choices
                    .iter()
                    .take(n / (way + 1))
                    .enumerate()
                    .map(move |(choice, path)| (score + path.1, way, choice))
            };
            let mut next: Vec<_> = earlier.flat_map(extend).collect();
            next.sort_by(|a, b| b.0.total_cmp(&a.0));
            next.truncate(n);
            ways.push(next);
        }

        let spell = |(mut way, &(score, ..)): (usize, &(f64, usize, usize))| {
            let (mut backwards, mut added) = (Vec::new(), added.clone());
            for ((added_before, choices), ways) in pieces.iter().zip(&ways[1..]).rev() {
                backwards.extend(added.drain(*added_before..).rev());
                backwards.extend(choices[ways[way].2].0.iter().rev().map(|token| token.id));
                way = ways[way].1;
            }
            let mut ids = Vec::new();
            self.in_template(&EncodeOptions::new(), &mut ids, |ids| {
                ids.extend(added.iter().chain(backwards.iter().rev()));
                Ok(())
            })?;
            Ok((ids, score))
        };
        ways[ways.len() - 1].iter().take(n).enumerate().map(spell).collect()
    }

    /// Runs `depth` stages of the general path with `visitor` for a model, and returns the added tokens.
    fn visit(
        &self,
        text: &str,
        options: &EncodeOptions,
        depth: usize,
        visitor: Visitor<'_>,
    ) -> Result<Vec<u32>, Error> {
        let trust = options.trust();
        let call = Call { text, trust, markers: &self.markers(trust, options) };
        let mut out = Output::default();
        self.pool.with(|scratch| self.inner.engine.visit(call, depth, visitor, scratch, &mut out))?;
        Ok(out.ids)
    }
}
