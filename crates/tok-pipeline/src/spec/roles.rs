//! Which token has which role. This is the one place that guesses, where a tokenizer's files don't say.

use super::{Part, PieceKind, Spec};
use crate::byte_level;

/// The usual names for each role, the likeliest first.
const USUAL_NAMES: [(&str, &[&str]); 7] = [
    ("bos_token", &["<|begin_of_text|>", "<s>", "<bos>", "<｜begin▁of▁sentence｜>"]),
    ("eos_token", &["<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "<｜end▁of▁sentence｜>"]),
    ("unk_token", &["<unk>", "[UNK]"]),
    ("sep_token", &["[SEP]"]),
    ("pad_token", &["[PAD]", "<pad>"]),
    ("cls_token", &["[CLS]"]),
    ("mask_token", &["<mask>", "[MASK]"]),
];

impl Spec {
    /// The id of the token with a role such as `eos_token`: the one that the metadata names, or else a special
    /// token with one of the role's usual names.
    pub fn role_id(&self, role: &str) -> Option<u32> {
        let named = self.metadata.roles.get(role).and_then(|token| self.token_id(token));
        named.or_else(|| self.token_id(self.usual_name(role)?))
    }

    /// The id that ends a document: the `eos_token`'s, or in a model like BERT the `sep_token`'s.
    pub fn end_id(&self) -> Option<u32> {
        self.role_id("eos_token").or_else(|| self.role_id("sep_token"))
    }

    /// The id of padded cells: the stored one, or else the `pad_token`'s.
    pub fn pad_id(&self) -> Option<u32> {
        self.metadata.pad_id.or_else(|| self.role_id("pad_token"))
    }

    /// Whether the model tells the two texts of a pair apart by type ids, as BERT does.
    pub fn takes_type_ids(&self) -> bool {
        self.template.pair.iter().any(|part| matches!(part, Part::Special { type_id: 1, .. }))
            && self.role_id("cls_token").is_some()
    }

    /// Gives each role that has no token to the special token with one of its usual names, if there is one.
    pub fn name_roles(&mut self) {
        for (role, _) in USUAL_NAMES {
            if let Some(name) = self.usual_name(role) {
                self.metadata.roles.entry(role.into()).or_insert_with(|| name.into());
            }
        }
    }

    /// [`Tokenizer::token_to_id`](crate::Tokenizer::token_to_id), for a tokenizer that isn't built yet.
    pub fn token_id(&self, token: &str) -> Option<u32> {
        let added = self.added_tokens.iter().find(|added| added.content == token);
        added.map(|added| added.id).or_else(|| match self.model.is_over_bytes() {
            true => self.model.vocab().id(byte_level::decode(token.as_bytes())?),
            false => self.model.vocab().id(token),
        })
    }

    fn usual_name(&self, role: &str) -> Option<&'static str> {
        let is_special = |name: &&str| match self.added_tokens.iter().find(|added| added.content == *name) {
            Some(added) => added.special,
            None => self.model.pieces().is_some_and(|pieces| {
                let mut special =
                    pieces.of_kind(PieceKind::Control).chain(pieces.of_kind(PieceKind::Unknown));
                special.any(|(_, piece)| piece == name.as_bytes())
            }),
        };
        USUAL_NAMES.iter().find(|(known, _)| *known == role)?.1.iter().copied().find(is_special)
    }
}
