//! WordPiece: take the longest token that fits, again and again. `unable` becomes `un`, `##able`.

use crate::trie::{Node, Trie};
use crate::{Error, Model, Scratch, Token, Vocab};

/// BERT's greedy longest-match model.
///
/// ```
/// use tok_models::{Model, Scratch, Vocab, WordPiece};
///
/// let model = WordPiece::new(Vocab::from_tokens(["[UNK]", "un", "##able"])?, "##", Some(0), 100)?;
/// let mut tokens = Vec::new();
/// model.tokenize("unable", &mut Scratch::default(), &mut tokens)?;
/// assert_eq!(tokens.iter().map(|token| token.id).collect::<Vec<_>>(), [1, 2]);
/// # Ok::<(), tok_models::Error>(())
/// ```
#[derive(Debug)]
pub struct WordPiece {
    vocab: Vocab,
    prefix: String,
    unknown: Option<u32>,
    max_chars: usize,
    trie: Trie,
    /// Where the prefix leads in the trie, if any token starts with it.
    after_prefix: Option<Node>,
}

impl WordPiece {
    /// Tokens that continue a word start with `prefix`. A word that cannot be spelled, or has more than
    /// `max_chars` characters, becomes `unknown`, or an error if there is none.
    ///
    /// # Errors
    /// If the vocabulary is too large for its trie.
    pub fn new(vocab: Vocab, prefix: &str, unknown: Option<u32>, max_chars: usize) -> Result<Self, Error> {
        let trie = Trie::new(vocab.iter())?;
        let after_prefix = prefix.chars().try_fold(trie.root(), |node, c| trie.child(node, trie.code(c)));
        Ok(Self { vocab, prefix: prefix.to_owned(), unknown, max_chars, trie, after_prefix })
    }

    /// `longest` gives the id and length of the longest token at a position.
    #[inline]
    fn greedy(
        &self,
        word: &str,
        tokens: &mut Vec<Token>,
        mut longest: impl FnMut(usize) -> Option<(u32, usize)>,
    ) -> Result<(), Error> {
        let too_long = word.len() > self.max_chars && word.chars().count() > self.max_chars;
        let (first, mut start) = (tokens.len(), 0);
        while start < word.len() {
            let Some((id, len)) = (!too_long).then(|| longest(start)).flatten() else {
                tokens.truncate(first);
                let id = self.unknown.ok_or_else(|| Error::no_token(word.as_bytes()))?;
                tokens.push(Token { id, start: 0, end: word.len() });
                break;
            };
            tokens.push(Token { id, start, end: start + len });
            start += len;
        }
        Ok(())
    }
}

impl Model for WordPiece {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(&self, word: &str, _: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error> {
        self.greedy(word, tokens, |start| {
            self.trie.longest(if start == 0 { self.trie.root() } else { self.after_prefix? }, &word[start..])
        })
    }

    fn whole_tokens(&self) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
        // A token that continues a word is seldom a word.
        let starts_word = |token: &[u8]| self.prefix.is_empty() || !token.starts_with(self.prefix.as_bytes());
        let is_whole = |id: u32, word: &str| {
            word.len() <= self.max_chars
                && self.trie.longest(self.trie.root(), word) == Some((id, word.len()))
        };
        let tokens = self.vocab.iter().filter(move |(_, token)| starts_word(token));
        Box::new(
            tokens.filter(move |&(id, token)| str::from_utf8(token).is_ok_and(|word| is_whole(id, word))),
        )
    }

    fn tokenize_plain(&self, word: &str, _: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error> {
        self.greedy(word, tokens, |start| {
            let (prefix, rest) = (if start == 0 { "" } else { &self.prefix }, &word[start..]);
            (1..=rest.len().min(self.vocab.longest()))
                .rev()
                .find_map(|len| Some((self.vocab.id(format!("{prefix}{}", rest.get(..len)?))?, len)))
        })
    }
}
