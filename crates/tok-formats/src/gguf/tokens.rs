//! A GGUF file's list of tokens, and which of them llama.cpp matches whole.

use std::borrow::Cow;

use tok_pipeline::spec::{AddedToken, PieceKind, Vocab};

use super::header::Header;
use crate::error::Fault;
use crate::sentencepiece::kind_from_number;

/// Tokens that llama.cpp matches whole by their names, whatever their type.
const CONTROL: &str = "<|eot_id|> <|eot|> <|im_end|> <|end|> <|return|> <|call|> <|flush|> <|calls|> <end_of_turn> \
    <|endoftext|> </s> <|eom_id|> <EOT> _<EOT> [EOT] [EOS] <|end_of_text|> <end_of_utterance> <eos> <turn|> \
    <|tool_response> <｜end▁of▁sentence｜> [e~[ <|ifm|im_end|> <|channel|> <|message|> <|start|> <|constrain|>";

/// The same, but only if the file states none of the keys for that role.
const CONTROL_UNLESS_STATED: [(&[&str], &str); 6] = [
    (
        &["fim_pre", "prefix"],
        "<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> <|prefix|>",
    ),
    (
        &["fim_suf", "suffix"],
        "<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> <|suffix|>",
    ),
    (
        &["fim_mid", "middle"],
        "<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> <|middle|>",
    ),
    (&["fim_pad"], "<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]"),
    (&["fim_rep"], "<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>"),
    (&["fim_sep"], "<|file_sep|>"),
];

/// Beside any of these, `</s>` is ordinary text.
const WITH_PLAIN_END: [&str; 3] = ["<|tool_response>", "<|plamo:eos|>", "<rfl:parameter name=\""];

pub(super) struct Tokens {
    pub(super) vocab: Vocab,
    pub(super) scores: Vec<f32>,
    pub(super) kinds: Vec<PieceKind>,
    /// By rising id.
    pub(super) added: Vec<AddedToken>,
}

/// One item for each of `len` tokens.
fn column<T: Clone>(
    items: Option<impl Iterator<Item = T>>,
    len: usize,
    default: T,
    what: &str,
) -> Result<Vec<T>, Fault> {
    match items.map_or_else(|| vec![default; len], |items| items.take(len).collect()) {
        items if items.len() < len => Err(format!("there are {len} tokens, and only {} {what}", items.len())),
        items => Ok(items),
    }
}

impl Tokens {
    pub(super) fn read(header: &Header) -> Result<Self, Fault> {
        let texts = header.strings("tokenizer.ggml.tokens")?.ok_or("the GGUF file has no list of tokens")?;
        let texts = texts.enumerate().map(|(id, text)| match text {
            [] => Cow::Owned(format!("[EMPTY_{id}]").into_bytes()),
            _ => Cow::Borrowed(text),
        });
        let vocab = Vocab::from_tokens(texts).map_err(|error| error.to_string())?;
        let scores = column(header.floats("tokenizer.ggml.scores")?, vocab.len(), 0.0, "scores")?;
        let numbers = column(header.integers("tokenizer.ggml.token_type")?, vocab.len(), 1, "types")?;
        let kinds = numbers.into_iter().map(|number| kind_from_number(number).unwrap_or(PieceKind::Unused));
        let mut tokens = Self { vocab, scores, kinds: kinds.collect(), added: Vec::new() };
        tokens.find_added(header)?;
        tokens.find_stripping(header)?;
        Ok(tokens)
    }

    pub(super) fn is_added(&self, id: u32) -> bool {
        self.added.binary_search_by_key(&id, |token| token.id).is_ok()
    }

    fn find_added(&mut self, header: &Header) -> Result<(), Fault> {
        let is_stated =
            |role: &&str| header.keys().any(|key| key == format!("tokenizer.ggml.{role}_token_id"));
        let unstated = CONTROL_UNLESS_STATED.iter().filter(|(roles, _)| !roles.iter().any(is_stated));
        let mut lists: Vec<&str> = unstated.map(|&(_, names)| names).chain([CONTROL]).collect();
        if header.text("tokenizer.ggml.pre")? == Some("flint") {
            lists.push("<|user|> <|observation|>");
        }
        let mut named: Vec<u32> =
            lists.iter().flat_map(|names| names.split(' ')).filter_map(|name| self.vocab.id(name)).collect();
        if let Some(end) = self.vocab.id("</s>")
            && WITH_PLAIN_END.iter().any(|name| self.vocab.id(name).is_some())
        {
            named.retain(|&id| id != end);
            self.kinds[end as usize] = PieceKind::Normal;
        }
        for ((id, text), kind) in self.vocab.iter().zip(&self.kinds) {
            let is_special = matches!(kind, PieceKind::Control | PieceKind::Unknown) || named.contains(&id);
            if let Some(Ok(text)) =
                (is_special || *kind == PieceKind::UserDefined).then(|| str::from_utf8(text))
            {
                self.added.push(if is_special {
                    AddedToken::special(text, id)
                } else {
                    AddedToken::new(text, id)
                });
            }
        }
        Ok(())
    }

    /// The format can't say which tokens take the spaces beside them, so llama.cpp goes by the model's names.
    fn find_stripping(&mut self, header: &Header) -> Result<(), Fault> {
        let has = |key: &str, parts: &[&str]| {
            let text = header.text(key)?.unwrap_or_default().to_ascii_lowercase();
            Ok::<_, Fault>(parts.iter().any(|part| text.contains(part)))
        };
        let takes_left =
            if has("tokenizer.ggml.pre", &["jina-v2-de", "jina-v2-es", "jina-v2-code", "mmbert"])?
                || has("general.architecture", &["nomic-bert-moe", "jina-bert-v3"])?
            {
                "<mask>"
            } else if has("general.name", &["phi-3", "phi3"])? {
                for token in &mut self.added {
                    token.rstrip = !matches!(&*token.content, "<unk>" | "<s>" | "<|endoftext|>");
                }
                return Ok(());
            } else if has("general.name", &["modern-bert"])? {
                "[MASK]"
            } else {
                return Ok(());
            };
        self.added.iter_mut().for_each(|token| token.lstrip = token.content == takes_left);
        Ok(())
    }
}
