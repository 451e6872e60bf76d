//! ParlAI text's escapes: `\n`, `\t` and `__PIPE__`.
//!
//! ParlAI can't write a backslash before `n` or `t`, a CR, or `__PIPE__` itself. Here such backslashes are
//! doubled, a CR is `__CR__`, and an underscore that would start an escape is `__US__`. Any other text is written
//! and read exactly as ParlAI does it.

const WORDS: [(&str, char); 3] = [("__PIPE__", '|'), ("__CR__", '\r'), ("__US__", '_')];

pub fn unescape(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = memchr::memchr2(b'\\', b'_', rest.as_bytes()) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let run = backslashes(rest);
        let used = match rest.as_bytes().get(run) {
            _ if run == 0 => {
                let found = WORDS.into_iter().find(|(word, _)| rest.starts_with(word));
                let (word, meaning) = found.unwrap_or(("_", '_'));
                text.push(meaning);
                word.len()
            }
            Some(&letter @ (b'n' | b't')) => {
                text.push_str(&rest[..run / 2]);
                text.extend((run % 2 == 1).then_some(if letter == b'n' { '\n' } else { '\t' }));
                run + run % 2
            }
            _ => {
                text.push_str(&rest[..run]);
                run
            }
        };
        rest = &rest[used..];
    }
    text + rest
}

/// Appends the escaped text. Returns whether it took an escape that ParlAI doesn't know.
pub fn escape(mut rest: &str, out: &mut Vec<u8>) -> bool {
    let mut foreign = false;
    while let Some(at) = find_special(rest.as_bytes()) {
        out.extend_from_slice(&rest.as_bytes()[..at]);
        rest = &rest[at..];
        let (written, used) = match rest.as_bytes()[0] {
            b'\n' => ("\\n", 1),
            b'\t' => ("\\t", 1),
            b'|' => ("__PIPE__", 1),
            b'\r' => ("__CR__", 1),
            b'_' if could_start_word(rest) => ("__US__", 1),
            b'\\' => {
                let run = backslashes(rest);
                if rest[run..].starts_with(['n', 't', '\n', '\t']) {
                    out.extend_from_slice(&rest.as_bytes()[..run]);
                    foreign = true;
                }
                (&rest[..run], run)
            }
            _ => (&rest[..1], 1),
        };
        foreign |= matches!(written, "__CR__" | "__US__");
        out.extend_from_slice(written.as_bytes());
        rest = &rest[used..];
    }
    out.extend_from_slice(rest.as_bytes());
    foreign
}

/// The first byte that may need an escape, testing eight at once. It also finds a few harmless ones.
#[inline]
fn find_special(bytes: &[u8]) -> Option<usize> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    // A borrow can flag the bytes after a true hit, but never one before it.
    let below = |word: u64, limit: u64| word.wrapping_sub(EACH * limit) & !word & (EACH * 0x80);
    let first_in = |chunk: [u8; 8]| {
        let word = u64::from_le_bytes(chunk);
        // `\`, `_` and `|` all become 0x7F with the bits 0x23 set.
        let hits = below(word, u64::from(b'\r') + 1) | below((word | (EACH * 0x23)) ^ (EACH * 0x7F), 1);
        (hits != 0).then_some(hits.trailing_zeros() as usize / 8)
    };
    let (chunks, tail) = bytes.as_chunks();
    for (index, &chunk) in chunks.iter().enumerate() {
        if let Some(at) = first_in(chunk) {
            return Some(8 * index + at);
        }
    }
    match bytes.last_chunk() {
        Some(&last) => first_in(last).map(|at| bytes.len() - 8 + at),
        None => tail.iter().position(|&byte| byte <= b'\r' || byte | 0x23 == 0x7F),
    }
}

fn backslashes(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte == b'\\').count()
}

/// The closing underscores could also come from the escape of the next character.
fn could_start_word(text: &str) -> bool {
    let mut endings = WORDS.iter().filter_map(|(word, _)| text.strip_prefix(word.trim_end_matches('_')));
    endings.any(|after| after.starts_with(['_', '|', '\r']))
}
