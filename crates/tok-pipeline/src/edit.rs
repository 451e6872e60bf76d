//! New tokenizers from old ones: more tokens, other roles, a space in front.

use ahash::AHashMap;

use crate::spec::{AddedToken, Model, PieceKind, Spec, Vocab};
use crate::{Error, Tokenizer};

impl Tokenizer {
    /// This tokenizer with more added tokens. Their `id` fields are ignored: as in tokenizers, one that is already
    /// a token keeps its id and takes the new options, and the others get the next free ids, in order.
    ///
    /// In a byte-level vocabulary, `é` is how the byte E9 is spelled. An added `é` never takes that id.
    ///
    /// A SentencePiece model gets them [as pieces](Self::with_pieces), so that a `.model` file can hold the result,
    /// unless one needs `single_word`, `lstrip` or `rstrip`. The special ones match in text all the same.
    ///
    /// ```
    /// use tok_pipeline::Tokenizer;
    /// use tok_pipeline::spec::{AddedToken, Model, Spec, Splitter, Vocab};
    ///
    /// let mut spec = Spec::new(Model::WordLevel { vocab: Vocab::from_tokens(["to", "be"])?, unknown: None });
    /// spec.splitters.push(Splitter::Whitespace);
    /// let tokenizer = Tokenizer::new(spec)?.with_added_tokens([AddedToken::special("<or>", 0)])?;
    /// assert_eq!(tokenizer.encode("to be<or>")?, [0, 1, 2]);
    /// # Ok::<(), tok_pipeline::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a token is empty, or the result passes a limit.
    pub fn with_added_tokens(&self, tokens: impl IntoIterator<Item = AddedToken>) -> Result<Self, Error> {
        let mut tokens = Vec::from_iter(tokens);
        let mut spec = self.spec().clone();
        let has_options = |token: &AddedToken| token.single_word || token.lstrip || token.rstrip;
        if !tokens.iter().any(has_options) && add_pieces(&mut spec, &tokens)? {
            // A control piece matches no text by itself.
            tokens.retain(|token| token.special);
            add_tokens(&mut spec, tokens)?;
            return self.with_model_of(spec);
        }
        add_tokens(&mut spec, tokens)?;
        self.with_spec(spec)
    }

    /// This tokenizer with other tokens in roles such as `pad_token`. Each becomes a special token if it isn't one.
    /// The template stays as it is.
    ///
    /// # Errors
    /// If a role's name doesn't end in `_token`, and as for [`with_added_tokens`](Self::with_added_tokens).
    pub fn with_roles<'a>(&self, roles: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self, Error> {
        let (mut spec, mut new) = (self.spec().clone(), Vec::new());
        for (role, token) in roles {
            if !role.ends_with("_token") {
                return Err(Error::Options(format!(
                    "{role:?} is not a role, such as pad_token or eos_token"
                )));
            }
            spec.metadata.pad_id.take_if(|_| role == "pad_token");
            spec.metadata.roles.insert(role.into(), token.into());
            if !self.token_to_id(token).is_some_and(|id| self.is_special(id)) {
                new.push(AddedToken::special(token, 0));
            }
        }
        add_tokens(&mut spec, new)?;
        self.with_spec(spec)
    }

    /// This tokenizer with or without a space before the text, so that the first word is spelled as the others are.
    /// One that drops spaces, such as BERT's, stays as it is.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_prefix_space(&self, adds: bool) -> Result<Self, Error> {
        let mut spec = self.spec().clone();
        spec.set_prefix_space(adds);
        self.with_spec(spec)
    }

    /// This SentencePiece model with more pieces: user-defined ones, or for special tokens control pieces, which match
    /// no text. A piece that it has keeps its id. Any other tokenizer gets them as added tokens.
    ///
    /// # Errors
    /// As for [`with_added_tokens`](Self::with_added_tokens).
    pub fn with_pieces(&self, tokens: impl IntoIterator<Item = AddedToken>) -> Result<Self, Error> {
        let tokens = Vec::from_iter(tokens);
        let mut spec = self.spec().clone();
        if add_pieces(&mut spec, &tokens)? {
            self.with_model_of(spec)
        } else {
            self.with_added_tokens(tokens)
        }
    }
}

fn check_not_empty(token: &AddedToken) -> Result<(), Error> {
    if token.content.is_empty() { Err(Error::Options("a token to add is empty".into())) } else { Ok(()) }
}

/// Adds the tokens to a SentencePiece model's own pieces. It returns `false`, and changes nothing, if the model is
/// another, or if added tokens other than its control pieces would have the new ids or be matched first.
fn add_pieces(spec: &mut Spec, tokens: &[AddedToken]) -> Result<bool, Error> {
    let (Model::SentencePieceBpe(pieces) | Model::SentencePieceUnigram(pieces)) = &mut spec.model else {
        return Ok(false);
    };
    if !spec.added_tokens.iter().all(|token| token.special && (token.id as usize) < pieces.kinds.len()) {
        return Ok(false);
    }
    let mut ids: AHashMap<Vec<u8>, u32> =
        pieces.vocab.iter().map(|(id, piece)| (piece.to_vec(), id)).collect();
    for token in tokens {
        check_not_empty(token)?;
        // Text meets a user-defined piece after its spaces have been rewritten. It never meets a control piece.
        let piece = if token.special { token.content.clone() } else { token.content.replace(' ', "▁") };
        let id = *ids.entry(piece.into()).or_insert(pieces.kinds.len() as u32) as usize;
        pieces.kinds.resize(pieces.kinds.len().max(id + 1), PieceKind::Normal);
        pieces.scores.resize(pieces.kinds.len(), 0.0);
        if pieces.kinds[id] == PieceKind::Normal {
            pieces.kinds[id] = if token.special { PieceKind::Control } else { PieceKind::UserDefined };
        }
    }
    pieces.vocab = Vocab::new(ids)?;
    Ok(true)
}

fn add_tokens(spec: &mut Spec, tokens: Vec<AddedToken>) -> Result<(), Error> {
    let mut places: AHashMap<String, usize> =
        spec.added_tokens.iter().enumerate().map(|(at, token)| (token.content.clone(), at)).collect();
    let mut free = spec.vocab_size() as u32..;
    for token in tokens {
        check_not_empty(&token)?;
        if let Some(&at) = places.get(&token.content) {
            let AddedToken { id, special, .. } = spec.added_tokens[at];
            spec.added_tokens[at] = AddedToken { id, special: special || token.special, ..token };
        } else {
            let id = spec.own_id(&token.content).or_else(|| free.next()).unwrap_or(u32::MAX);
            places.insert(token.content.clone(), spec.added_tokens.len());
            spec.added_tokens.push(AddedToken { id, ..token });
        }
    }
    Ok(())
}
