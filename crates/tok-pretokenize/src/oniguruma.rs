//! Rewrites the few constructs on which fancy-regex's Oniguruma mode and Oniguruma itself disagree.
//!
//! tok-normalize has the same file, since no layer depends on another.

/// Oniguruma's `\w` lacks the two joiners. Outside a class it also has Latin-1's superscripts and fractions.
const WORD_IN_CLASS: &str = r"\w&&[^\x{200C}\x{200D}]";
const WORD: &str = r"[\w&&[^\x{200C}\x{200D}]]²³¹¼½¾";

pub(crate) fn translate(pattern: &str) -> String {
    let mut out = String::new();
    let mut class_depth = 0;
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => {
                let word = if class_depth == 0 { WORD } else { WORD_IN_CLASS };
                match chars.next() {
                    Some('w') => out.extend(["[", word, "]"]),
                    Some('W') => out.extend(["[^", word, "]"]),
                    other => out.extend([Some(c), other].into_iter().flatten()),
                }
            }
            // No line starts after a final newline.
            '^' if class_depth == 0 && !out.ends_with("\\p{") => out.push_str(r"(?:^(?!\z))"),
            '[' => {
                class_depth += 1;
                out.push(c);
            }
            ']' if class_depth > 0 => {
                class_depth -= 1;
                out.push(c);
            }
            _ => out.push(c),
        }
    }
    out
}
