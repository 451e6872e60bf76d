//! From texts to the padded rectangles that an inference runtime takes.

mod choices;
mod options;
mod origins;

use std::ops::Range;

pub use tok_batch::Batch;
use tok_batch::{Element, Padding, Part, Planner, RowSource, Rows, Template};

pub use self::choices::{Choices, LongInputs};
pub use self::options::BatchOptions;
pub use self::origins::Origins;
use crate::origins::Located;
use crate::threads::{map_shares, shares_of};
use crate::{ChoiceError, Error, Input, Tokenizer, spec};

/// Encodes many texts once, and pads any window of them to that window's longest row.
///
/// ```
/// use tok_pipeline::Tokenizer;
/// use tok_pipeline::batch_encoder::{Batch, BatchEncoder, BatchOptions};
/// use tok_pipeline::spec::{AddedToken, Model, Normalizer, Spec, Splitter, Template, Vocab};
///
/// let vocab = Vocab::from_tokens(["[UNK]", "token", "##ize", "text", "[CLS]", "[SEP]", "[PAD]"])?;
/// let mut spec = Spec::new(Model::WordPiece { vocab, prefix: "##".into(), unknown: Some(0), max_chars: 100 });
/// spec.normalizers.push(Normalizer::Lowercase);
/// spec.splitters.push(Splitter::Bert);
/// spec.template = Template::bert(4, 5);
/// spec.added_tokens.push(AddedToken::special("[PAD]", 6));
/// let encoder = BatchEncoder::new(&Tokenizer::new(spec)?, BatchOptions::new().max_length(8))?;
///
/// let rows = encoder.encode_all(&["text", "tokenize text"])?;
/// let batch: Batch<i64> = encoder.pad(&rows, 0, 2, None)?;
/// assert_eq!(batch.width, 5);
/// assert_eq!(batch.input_ids, [4, 3, 5, 6, 6, 4, 1, 2, 3, 5]);
/// assert_eq!(batch.attention_mask, [1, 1, 1, 0, 0, 1, 1, 1, 1, 1]);
/// assert_eq!(encoder.pad::<i64>(&rows, 0, 1, None)?.width, 3);
/// # Ok::<(), tok_pipeline::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BatchEncoder {
    tokenizer: Tokenizer,
    options: BatchOptions,
    padding: Padding,
}

impl BatchEncoder {
    /// The pad id is that of `options`, or else [the tokenizer's own](spec::Spec::pad_id).
    ///
    /// # Errors
    ///
    /// [`Error::Choice`] if neither has a pad id.
    pub fn new(tokenizer: &Tokenizer, mut options: BatchOptions) -> Result<Self, Error> {
        let spec = tokenizer.spec();
        let Some(pad_id) = options.pad_id.or_else(|| spec.pad_id()) else {
            let usual =
                spec.end_id().map(|id| format!("; the usual one is the end token, {id}")).unwrap_or_default();
            let reason = format!(
                "is needed, since the tokenizer has no pad token. The mask hides padding, so any pad id will do{usual}"
            );
            return Err(ChoiceError::Invalid("pad_id", reason).into());
        };
        options.truncation = options.truncation.or(spec.metadata.truncation(options.max_length));
        let padding = Padding::new(pad_id).side(*options.side.get_or_insert(spec.metadata.pad_side));
        let padding = padding.width(options.width);
        let padding = padding.type_ids(options.type_ids).position_ids(options.position_ids);
        Ok(Self { tokenizer: tokenizer.clone(), options, padding })
    }

    /// The unpadded rows of `texts`, with the template and truncated, on rayon's current thread pool.
    /// Each text is one row, unless it overflows into windows.
    ///
    /// # Errors
    /// If a text fails to encode, or can't be truncated as asked. The error has the index of the first such text.
    pub fn encode_all<S: AsRef<str> + Sync>(&self, texts: &[S]) -> Result<Rows, Error> {
        Ok(self.encode_rows(texts.len(), false, false, |at| (Input::Text(texts[at].as_ref()), None))?.0)
    }

    /// [`encode_all`](Self::encode_all) for pairs, such as a query and a passage.
    ///
    /// # Errors
    /// As for `encode_all`.
    pub fn encode_all_pairs<A, B>(&self, pairs: &[(A, B)]) -> Result<Rows, Error>
    where
        A: AsRef<str> + Sync,
        B: AsRef<str> + Sync,
    {
        let pair = |at: usize| (Input::Text(pairs[at].0.as_ref()), Some(Input::Text(pairs[at].1.as_ref())));
        Ok(self.encode_rows(pairs.len(), true, false, pair)?.0)
    }

    /// [`encode_all`](Self::encode_all) for texts or lists of words, alone or in pairs. The second result is there if
    /// the options ask for [`origins`](BatchOptions::origins).
    ///
    /// # Errors
    /// As for `encode_all`, and if there are not as many `seconds` as `firsts`.
    pub fn encode_inputs(
        &self,
        firsts: &[Input<'_>],
        seconds: Option<&[Input<'_>]>,
    ) -> Result<(Rows, Option<Origins>), Error> {
        if let Some(seconds) = seconds.filter(|seconds| seconds.len() != firsts.len()) {
            return Err(Error::Options(format!(
                "there are {} texts and {} seconds",
                firsts.len(),
                seconds.len()
            )));
        }
        let input = |at: usize| (firsts[at], seconds.map(|seconds| seconds[at]));
        let (rows, origins) =
            self.encode_rows(firsts.len(), seconds.is_some(), self.options.origins, input)?;
        Ok((rows, self.options.origins.then_some(origins)))
    }

    /// All of `texts` as one rectangle.
    ///
    /// # Errors
    /// As for [`encode_all`](Self::encode_all) and [`pad`](Self::pad).
    pub fn encode_batch<T: Element>(&self, texts: &[impl AsRef<str> + Sync]) -> Result<Batch<T>, Error> {
        let rows = self.encode_all(texts)?;
        self.pad(&rows, 0, rows.len(), None)
    }

    /// A planner whose token budget counts the width that this encoder pads to.
    pub fn planner(&self) -> Planner {
        Planner::new().width(self.options.width)
    }

    /// Pads the `count` rows from `start`, taken in `order` if there is one. See [`tok_batch::pad`].
    ///
    /// # Errors
    /// As for that function, and if padding is needed and there is no pad id.
    pub fn pad<T: Element>(
        &self,
        rows: &(impl RowSource + ?Sized),
        start: usize,
        count: usize,
        order: Option<&[usize]>,
    ) -> Result<Batch<T>, Error> {
        Ok(tok_batch::pad(rows, start, count, order, &self.padding)?)
    }

    /// [`pad`](Self::pad) that overwrites `batch` and reuses its buffers.
    ///
    /// # Errors
    /// As for `pad`.
    pub fn pad_into<T: Element>(
        &self,
        rows: &(impl RowSource + ?Sized),
        start: usize,
        count: usize,
        order: Option<&[usize]>,
        batch: &mut Batch<T>,
    ) -> Result<(), Error> {
        Ok(tok_batch::pad_into(rows, start, count, order, &self.padding, batch)?)
    }

    /// Only the layout in use is taken from the tokenizer, so that an odd one for pairs can't stop single texts.
    fn template(&self, for_pairs: bool) -> Result<Template, Error> {
        if let Some(template) = &self.options.template {
            return Ok(template.clone());
        }
        let (own, plain) = (&self.tokenizer.spec().template, spec::Template::default());
        let (single, pair) = if for_pairs { (&plain.single, &own.pair) } else { (&own.single, &plain.pair) };
        let wanted = |part: &Part| self.options.encode.template || !matches!(part, Part::Special { .. });
        let parts = |parts: &[Part]| parts.iter().copied().filter(wanted).collect();
        Ok(Template::new(parts(single), parts(pair))?)
    }

    fn encode_rows<'a>(
        &self,
        count: usize,
        are_pairs: bool,
        wants_origins: bool,
        input: impl Fn(usize) -> (Input<'a>, Option<Input<'a>>) + Sync,
    ) -> Result<(Rows, Origins), Error> {
        let template = self.template(are_pairs)?;
        let size = |input: Input<'_>| input.texts().iter().map(|text| text.len()).sum::<usize>();
        let shares =
            shares_of((0..count).map(&input).map(|(first, second)| size(first) + second.map_or(0, size)));
        let encode_share = |share: &Range<usize>| -> Result<Share, Error> {
            let mut done = Share::default();
            let mut scratch = Scratch::default();
            for index in share.clone() {
                self.add_rows(&template, input(index), wants_origins, &mut done, &mut scratch)
                    .map_err(|error| Error::InBatch { index, error: Box::new(error) })?;
            }
            Ok(done)
        };
        let pad_side = self.options.side.unwrap_or_default();
        let mut origins =
            Origins { pad_side, parts: template.parts(are_pairs).to_vec(), ..Origins::default() };
        let mut rows = Rows::new();
        for (more_rows, more_origins) in map_shares(&shares, encode_share)? {
            rows.append(&more_rows);
            origins.append(more_origins);
        }
        Ok((rows, origins))
    }

    fn add_rows(
        &self,
        template: &Template,
        (first, second): (Input<'_>, Option<Input<'_>>),
        wants_origins: bool,
        (rows, origins): &mut Share,
        (ids, located): &mut Scratch,
    ) -> Result<(), Error> {
        let mut found = [Vec::new(), Vec::new()];
        for ((input, ids), found) in [first].into_iter().chain(second).zip(&mut *ids).zip(&mut found) {
            ids.clear();
            self.tokenizer.encode_input(
                input,
                &self.options.encode,
                ids,
                wants_origins.then_some(found),
                located,
            )?;
        }
        let (first, second, truncation) =
            (&ids[0], second.map(|_| &ids[1][..]), self.options.truncation.as_ref());
        if wants_origins {
            let windows = template.windows(first.len(), second.map(<[u32]>::len), truncation)?;
            origins.rows.extend(windows.map(|kept| (origins.inputs.len(), kept)));
            origins.inputs.push(found);
        }
        Ok(template.apply(first, second, truncation, rows)?)
    }
}

/// What one thread makes of a run of inputs.
type Share = (Rows, Origins);
/// Its working memory: the ids of an input's sequences, and their offsets.
type Scratch = ([Vec<u32>; 2], Located);
