//! Where a text can be divided, so that a long one is tokenized a section at a time.

use super::{Kind, WordTokenizer};

impl WordTokenizer {
    /// A place after the byte `from` where the tokens of `text` are those of its two sides, however it goes on.
    ///
    /// Ordinary prose has one every few words. There is none if the rules are a user's regular expression.
    ///
    /// ```
    /// let text = "One sentence, in a few words.";
    /// let cut = tok_pretokenize::words::WordTokenizer::nltk().next_cut(text, 5);
    /// assert_eq!(cut.map(|at| &text[at..]), Some("a few words."));
    /// ```
    pub fn next_cut(&self, text: &str, from: usize) -> Option<usize> {
        let from = (from..text.len()).find(|&at| text.is_char_boundary(at))?;
        let places = text[from..].char_indices().skip(1).map(|(at, _)| from + at);
        let mut cuts = places.filter(|&at| self.rules_allow(&text[..at], &text[at..]));
        let mut previous = cuts.next()?;
        if self.expressions.is_empty() {
            return Some(previous);
        }
        // Between two such places the tokens are known. If the last is in no expression, none runs on from it.
        cuts.find(|&at| {
            let mut words = Vec::new();
            let is_known = self.cut(&text[std::mem::replace(&mut previous, at)..at], &mut words).is_ok();
            is_known
                && words.last().is_some_and(|last| self.expressions.iter().all(|it| !it.may_have(&last.text)))
        })
    }

    /// Whether the rules, before any expressions, never read from one side into the other.
    fn rules_allow(&self, left: &str, right: &str) -> bool {
        if !left.ends_with([' ', '\n']) || right.starts_with(char::is_whitespace) {
            return false;
        }
        let before = left.trim_end_matches([' ', '\t', '\r', '\n']);
        // The rules that read across whitespace, or to an end of the text, are about digits and Western punctuation:
        // phone numbers, `. . .`, an opening quote, and the last period with the brackets after it.
        let is_inert = |c: char| c.is_alphabetic() || matches!(c, '、' | '。' | '，' | '！' | '？');
        let between_words = before.ends_with(is_inert) && right.starts_with(is_inert);
        match &self.kind {
            Kind::Whitespace | Kind::WordPunct | Kind::Chars => true,
            Kind::Graphemes | Kind::Sentences => left.ends_with('\n'),
            Kind::Blankline => left[before.len()..].matches('\n').count() > 1,
            Kind::Punkt(model, _) => model.ends_between(left, right),
            Kind::Matches(_) | Kind::Gaps(_) => false,
            Kind::Treebank(_) | Kind::Tweet(_) => between_words,
            // Each chunk between whitespace is cut alone, and only the matching of exceptions runs across them.
            Kind::Spacy(rules) => {
                let is_space = crate::words::chars::is_re_space;
                let chunk = before.trim_end_matches(|c| !is_space(c)).len();
                chunk < before.len() && !right.starts_with(is_space) && !rules.may_run_on(&left[chunk..])
            }
        }
    }
}
