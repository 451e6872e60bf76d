//! From texts to the padded rectangles that an inference runtime takes.

use rayon::prelude::*;
pub use tok_batch::{
    Batch, Element, Overflow, PairStrategy, Plan, Planner, Rows, Side, Template, Truncation, Width,
};
use tok_batch::{Padding, Part, RowSource};

use crate::{EncodeOptions, Error, Tokenizer, spec};

/// Bytes of text that one thread takes at a time.
const SHARE: usize = 64 << 10;

/// The options of a [`BatchEncoder`].
///
/// By default it uses the tokenizer's own template, maximum length, pad id and sides, and pads to a
/// window's longest row. A fixed width that the tokenizer's file stores is never applied.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BatchOptions {
    encode: EncodeOptions,
    template: Option<Template>,
    max_length: Option<usize>,
    truncation: Option<Truncation>,
    pad_id: Option<u32>,
    side: Option<Side>,
    width: Width,
    type_ids: bool,
    position_ids: bool,
}

impl BatchOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How each text is encoded, and whether the tokenizer's template adds its special tokens.
    pub fn encode(self, encode: EncodeOptions) -> Self {
        Self { encode, ..self }
    }

    /// A template to use in place of the tokenizer's.
    pub fn template(self, template: Template) -> Self {
        Self { template: Some(template), ..self }
    }

    /// Cuts rows to this many tokens, special tokens included, on the tokenizer's own side. `usize::MAX` never cuts.
    pub fn max_length(self, max_length: usize) -> Self {
        Self { max_length: Some(max_length), truncation: None, ..self }
    }

    /// A maximum length with its side, pair strategy and overflow.
    pub fn truncation(self, truncation: Truncation) -> Self {
        Self { truncation: Some(truncation), ..self }
    }

    /// The id of padded cells.
    pub fn pad_id(self, pad_id: u32) -> Self {
        Self { pad_id: Some(pad_id), ..self }
    }

    /// Where the padding goes.
    pub fn pad_side(self, side: Side) -> Self {
        Self { side: Some(side), ..self }
    }

    /// How wide to pad.
    pub fn width(self, width: Width) -> Self {
        Self { width, ..self }
    }

    /// Whether to fill [`Batch::type_ids`].
    pub fn type_ids(self, type_ids: bool) -> Self {
        Self { type_ids, ..self }
    }

    /// Whether to fill [`Batch::position_ids`].
    pub fn position_ids(self, position_ids: bool) -> Self {
        Self { position_ids, ..self }
    }
}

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
    /// [`Error::Options`] if neither has a pad id.
    pub fn new(tokenizer: &Tokenizer, mut options: BatchOptions) -> Result<Self, Error> {
        let spec = tokenizer.spec();
        let Some(pad_id) = options.pad_id.or_else(|| spec.pad_id()) else {
            let usual =
                spec.end_id().map(|id| format!("; the usual one is the end token, {id}")).unwrap_or_default();
            return Err(Error::Options(format!(
                "the tokenizer has no pad token: choose a pad id. The mask hides padding, so any id will do{usual}"
            )));
        };
        options.truncation = options.truncation.or(spec.metadata.truncation(options.max_length));
        let padding =
            Padding::new(pad_id).side(options.side.unwrap_or(spec.metadata.pad_side)).width(options.width);
        let padding = padding.type_ids(options.type_ids).position_ids(options.position_ids);
        Ok(Self { tokenizer: tokenizer.clone(), options, padding })
    }

    /// The unpadded rows of `texts`, with the template and truncated, on rayon's current thread pool.
    /// Each text is one row, unless it overflows into windows.
    ///
    /// # Errors
    /// If a text fails to encode, or can't be truncated as asked. The error has the index of the first such text.
    pub fn encode_all<S: AsRef<str> + Sync>(&self, texts: &[S]) -> Result<Rows, Error> {
        self.encode_rows(&self.template(false)?, texts, |text| (text.as_ref(), None))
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
        self.encode_rows(&self.template(true)?, pairs, |(first, second)| {
            (first.as_ref(), Some(second.as_ref()))
        })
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

    fn encode_rows<I: Sync>(
        &self,
        template: &Template,
        inputs: &[I],
        texts_of: impl Fn(&I) -> (&str, Option<&str>) + Sync,
    ) -> Result<Rows, Error> {
        let (mut shares, mut start, mut bytes) = (Vec::new(), 0, 0);
        for (index, (first, second)) in inputs.iter().map(&texts_of).enumerate() {
            bytes += 1 + first.len() + second.map_or(0, str::len);
            if bytes >= SHARE || index + 1 == inputs.len() {
                shares.push(start..index + 1);
                (start, bytes) = (index + 1, 0);
            }
        }
        let encode_share = |share: std::ops::Range<usize>| -> Result<Rows, Error> {
            let (mut rows, mut ids) = (Rows::new(), Vec::new());
            for index in share {
                self.add_rows(template, texts_of(&inputs[index]), &mut ids, &mut rows)
                    .map_err(|error| Error::InBatch { index, error: Box::new(error) })?;
            }
            Ok(rows)
        };
        if shares.len() <= 1 {
            return encode_share(0..inputs.len());
        }
        // Collected in two steps, so that the error is always the first text's.
        let mut rows = Rows::new();
        for share in shares.into_par_iter().map(encode_share).collect::<Vec<_>>() {
            rows.append(&share?);
        }
        Ok(rows)
    }

    /// Adds one input to `rows`, with `ids` as scratch.
    fn add_rows(
        &self,
        template: &Template,
        (first, second): (&str, Option<&str>),
        ids: &mut Vec<u32>,
        rows: &mut Rows,
    ) -> Result<(), Error> {
        ids.clear();
        self.tokenizer.encode_bare(first, &self.options.encode, ids)?;
        let split = ids.len();
        if let Some(second) = second {
            self.tokenizer.encode_bare(second, &self.options.encode, ids)?;
        }
        Ok(template.apply(
            &ids[..split],
            second.map(|_| &ids[split..]),
            self.options.truncation.as_ref(),
            rows,
        )?)
    }
}
