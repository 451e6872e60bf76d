//! Finding words in a line, and replacing them in their own case.

use std::ops::Range;

const APOSTROPHES: [char; 2] = ['\'', '’'];

/// The runs of letters, digits and underscores. Combining accents stay with their letters.
pub fn spans(line: &str) -> Vec<Range<usize>> {
    let in_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '\u{300}'..='\u{36F}');
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, letter) in line.match_indices(in_word) {
        match spans.last_mut() {
            Some(last) if last.end == at => last.end += letter.len(),
            _ => spans.push(at..at + letter.len()),
        }
    }
    spans
}

/// The form in which words are looked up. It is composed, since files differ in how they write `é`.
pub fn key(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    unicode_normalization::UnicodeNormalization::nfc(&*text.to_lowercase().replace('’', "'")).collect()
}

/// Offers `choose` the phrases of up to `longest` words, longest first, each as its [`key`] and with the text
/// after it. Writes each replacement in the case of what it replaces.
pub fn replace(line: &str, longest: usize, mut choose: impl FnMut(&str, &str) -> Option<String>) -> String {
    let spans = spans(line);
    let (mut out, mut copied) = (String::new(), 0);
    for (index, first) in spans.iter().enumerate() {
        // The `s` of `it's` is no word, and nor is the `don` of `don't`.
        let is_ending =
            index > 0 && line[spans[index - 1].end..first.start].strip_prefix(APOSTROPHES) == Some("");
        if first.start < copied || is_ending {
            continue;
        }
        for last in spans[index..].iter().take(longest).rev() {
            let (phrase, after) = (&line[first.start..last.end], &line[last.end..]);
            if after.strip_prefix(APOSTROPHES).is_some_and(|ending| ending.starts_with(['t', 'T'])) {
                continue;
            }
            if let Some(replacement) = choose(&key(phrase), after) {
                out.push_str(&line[copied..first.start]);
                let cased = in_case_of(phrase, &replacement, &out);
                mend_article(&mut out, phrase, &cased);
                out.push_str(&cased);
                copied = last.end;
                break;
            }
        }
    }
    out + &line[copied..]
}

fn in_case_of(original: &str, replacement: &str, before: &str) -> String {
    let capitals = original.chars().filter(|c| c.is_uppercase()).count();
    if capitals > 1 && !original.contains(char::is_lowercase) {
        return replacement.to_uppercase();
    }
    // `I` is a capital anywhere, so it says nothing in mid-sentence.
    let is_pronoun = original.split([' ', '\'', '’']).next() == Some("I");
    let mid_sentence = before.trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',');
    let mut letters = replacement.chars();
    match letters.next() {
        Some(first) if original.starts_with(char::is_uppercase) && !(is_pronoun && mid_sentence) => {
            first.to_uppercase().chain(letters).collect()
        }
        _ => replacement.to_owned(),
    }
}

/// Swaps `a` and `an` at the end of `before` if the next word's first letter calls for it.
fn mend_article(before: &mut String, old: &str, new: &str) {
    let vowel = |word: &str| word.starts_with(|c: char| "aeiouAEIOU".contains(c));
    let article = before.strip_suffix(' ').and_then(|text| text.rsplit(' ').next());
    match (article, vowel(old), vowel(new)) {
        (Some("a" | "A"), false, true) => before.insert(before.len() - 1, 'n'),
        (Some("an" | "An" | "AN"), true, false) => drop(before.remove(before.len() - 2)),
        _ => {}
    }
}

/// Whether a lowercase word is an English article, pronoun, preposition, conjunction or auxiliary.
pub fn is_function_word(word: &str) -> bool {
    const WORDS: &str = "a about after again all also am an and any are as at back be because been before being \
        but by can could d did do does down for from had has have he her here hers him his how i if in into is it \
        its just ll m may me might more must my no not now of off on or our out over please re s shall she should \
        so some t than that the their them then there these they this those to today tomorrow too up us ve was we \
        were what when where which while who why will with would yes yesterday you your";
    WORDS.split(' ').any(|known| known == word)
}
