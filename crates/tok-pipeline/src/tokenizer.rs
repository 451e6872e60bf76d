//! The tokenizer itself: how it is built, and what it knows about its tokens.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::decode::Decoding;
use crate::engine::{Engine, Kind};
use crate::pool::Pool;
use crate::spec::{Model, Part, PieceKind, Spec};
use crate::trim::Edges;
use crate::{Error, Mode, Tables, byte_level};

const DEFAULT_CACHE_BYTES: usize = 32 << 20;

/// Turns text into ids and back. It is immutable and cheap to clone, and threads can share it.
///
/// ```
/// use tok_pipeline::spec::{Model, Spec, Splitter, Vocab};
/// use tok_pipeline::{EncodeOptions, Tokenizer};
///
/// let mut spec = Spec::new(Model::WordLevel { vocab: Vocab::from_tokens(["to", "be", "or"])?, unknown: None });
/// spec.splitters.push(Splitter::Whitespace);
/// let (tokenizer, options) = (Tokenizer::new(spec)?, EncodeOptions::new());
///
/// assert_eq!(tokenizer.encode_batch(&["to be", "or"], &options)?, [vec![0, 1], vec![2]]);
/// assert_eq!(tokenizer.count("to be or", &options)?, 3);
/// assert_eq!(tokenizer.encode_first("to be or", 2, &options)?, [0, 1]);
/// assert_eq!(tokenizer.decode(&[1, 2])?, "be or");
/// # Ok::<(), tok_pipeline::Error>(())
/// ```
#[derive(Clone)]
pub struct Tokenizer {
    pub(crate) inner: Arc<Inner>,
    pub(crate) pool: Arc<Pool>,
}

pub(crate) struct Inner {
    pub(crate) engine: Engine,
    pub(crate) decoding: Decoding,
    pub(crate) space_edges: OnceLock<Vec<Edges>>,
    pub(crate) chat_markers: OnceLock<Vec<u32>>,
    vocab_size: usize,
}

impl Tokenizer {
    /// Checks a spec and builds its tokenizer.
    ///
    /// # Errors
    /// If the spec contradicts itself, passes a limit, or has a pattern or charsmap that is not valid.
    pub fn new(spec: Spec) -> Result<Self, Error> {
        Self::with_tables(spec, Tables::default())
    }

    /// The same, given what [`tables`](Self::tables) gave for this spec.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if the tables don't fit the spec.
    pub fn with_tables(spec: Spec, tables: Tables) -> Result<Self, Error> {
        Self::build(Arc::new(spec), Mode::Fast, tables, DEFAULT_CACHE_BYTES)
    }

    fn build(spec: Arc<Spec>, mode: Mode, tables: Tables, cache_bytes: usize) -> Result<Self, Error> {
        if spec.template.single.iter().any(|part| matches!(part, Part::Second { .. })) {
            return Err(Error::Spec("the template for a single text refers to a second one".into()));
        }
        if let Model::Bpe { dropout, .. } = spec.model {
            tok_models::Sampler::new(0, dropout)?;
        }
        crate::limits::check(&spec)?;
        let pool = Arc::new(Pool::new(cache_bytes));
        let engine = Engine::new(Arc::clone(&spec), mode, tables)?;
        pool.with(|scratch| engine.seed(scratch));
        let vocab_size = spec.vocab_size();
        let inner = Inner {
            engine,
            decoding: Decoding::new(&spec)?,
            space_edges: OnceLock::new(),
            chat_markers: OnceLock::new(),
            vocab_size,
        };
        Ok(Self { inner: Arc::new(inner), pool })
    }

    /// The same tokenizer on other code, with caches of its own.
    ///
    /// # Errors
    /// As for [`new`](Self::new), though a spec that builds in one mode builds in all.
    pub fn with_mode(&self, mode: Mode) -> Result<Self, Error> {
        Self::build(Arc::clone(&self.inner.engine.spec), mode, self.tables(), self.pool.cache_bytes)
    }

    /// A tokenizer with this one's mode and size of cache, for a spec with the same model.
    pub(crate) fn with_spec(&self, spec: Spec) -> Result<Self, Error> {
        Self::build(Arc::new(spec), self.inner.engine.mode, self.tables(), self.pool.cache_bytes)
    }

    /// The same, for a spec with another model.
    pub(crate) fn with_model_of(&self, spec: Spec) -> Result<Self, Error> {
        Self::build(Arc::new(spec), self.inner.engine.mode, Tables::default(), self.pool.cache_bytes)
    }

    /// The same tokenizer with new word caches, which grow to about `bytes` for each call that runs at once,
    /// and as much again for each that asks for offsets. The default is 32 MiB.
    #[must_use]
    pub fn with_cache_bytes(&self, bytes: usize) -> Self {
        Self { inner: Arc::clone(&self.inner), pool: Arc::new(Pool::new(bytes.min(1 << 30))) }
    }

    /// What this tokenizer was built from.
    pub fn spec(&self) -> &Spec {
        &self.inner.engine.spec
    }

    /// The tables to pass to [`with_tables`](Self::with_tables).
    pub fn tables(&self) -> Tables {
        match (&self.inner.engine.model.kind, &self.spec().model) {
            (Kind::Bpe(_), Model::Bpe { .. }) | (Kind::Other(_), _) => Tables::default(),
            (Kind::Bpe(bpe), _) => Tables { merges: Some(bpe.merges().to_vec()), trie: None },
            (Kind::Unigram(unigram), _) => Tables { merges: None, trie: Some(unigram.trie().to_vec()) },
        }
    }

    /// All of its normalizers as one.
    pub fn normalizer(&self) -> &tok_normalize::Normalizer {
        &self.inner.engine.added.normalizer
    }

    /// The shortcuts that apply to this pipeline, in words for people.
    pub fn fast_path(&self) -> String {
        let taken = &self.inner.engine.report.taken;
        if taken.is_empty() { "none".into() } else { taken.join("; ") }
    }

    /// The shortcuts that don't apply to this pipeline, each with the reason, in words for people.
    pub fn missed_shortcuts(&self) -> &[String] {
        &self.inner.engine.report.missed
    }

    /// One more than the largest id, added tokens included.
    pub fn vocab_size(&self) -> usize {
        self.inner.vocab_size
    }

    /// A token as the vocabulary spells it, such as `Ġthe` or `##ing`. Rank files' tokens are spelled in
    /// [GPT-2's alphabet](crate::byte_level). For the text that it stands for, see [`token_bytes`](Self::token_bytes).
    pub fn id_to_token(&self, id: u32) -> Option<String> {
        if let Some(added) = self.inner.engine.added.get(id) {
            return Some(added.content.clone());
        }
        let token = self.spec().model.vocab().token(id)?;
        Some(if self.spec().model.is_over_bytes() {
            byte_level::encode(token)
        } else {
            String::from_utf8_lossy(token).into_owned()
        })
    }

    /// The reverse of [`id_to_token`](Self::id_to_token).
    pub fn token_to_id(&self, token: &str) -> Option<u32> {
        let model = &self.spec().model;
        self.inner.engine.added.id(token).or_else(|| match model.is_over_bytes() {
            true => model.vocab().id(byte_level::decode(token.as_bytes())?),
            false => model.vocab().id(token),
        })
    }

    /// Whether an id is a special added token, or one of SentencePiece's control pieces.
    pub fn is_special(&self, id: u32) -> bool {
        let is_control = || {
            self.spec()
                .model
                .pieces()
                .is_some_and(|pieces| pieces.kinds.get(id as usize) == Some(&PieceKind::Control))
        };
        self.inner.engine.added.get(id).map_or_else(is_control, |token| token.special)
    }
}

impl Model {
    /// Whether the tokens are raw bytes, and not text.
    pub(crate) fn is_over_bytes(&self) -> bool {
        matches!(self, Self::Ranks(_)) || matches!(self, Self::Bpe { options, .. } if options.bytes)
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer")
            .field("vocab_size", &self.vocab_size())
            .field("fast_path", &self.fast_path())
            .finish()
    }
}
