//! Common characters that Unicode's rules never tie to a neighbour. The lists need not be complete: a character that
//! is left out only goes the slower way.

/// Whether `c` is a letter or digit of a common script that is a grapheme on its own and combines with nothing before it.
#[inline]
pub(super) fn is_plain_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(c, 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ɏ' | 'Α'..='Ρ' | 'ά'..='ώ' | 'Ѐ'..='ҁ' | 'א'..='ת' | 'ء'..='غ' | 'ف'..='ي')
        || matches!(c, 'Ҋ'..='ԯ' | 'Ա'..='Ֆ' | 'ա'..='ֆ' | 'ٱ'..='ۓ' | 'ა'..='ჺ' | 'Ḁ'..='ỿ' | 'ー')
        || matches!(c, 'क'..='ह' | 'ก'..='ฮ' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | '\u{4E00}'..='\u{9FFF}' | '가'..='힣')
}

/// The same for any kind of character.
#[inline]
pub(super) fn is_plain(c: char) -> bool {
    matches!(c, ' '..='~' | '\t' | '\n' | '▁' | '、'..='〕' | '・' | '！'..='～')
        || matches!(c, '«' | '»' | '،' | '؟' | '‐'..='‧')
        || is_plain_letter(c)
}

#[cfg(test)]
mod tests {
    use tok_normalize::{Form, Normalizer, share_grapheme};

    use super::*;

    #[test]
    fn no_plain_character_is_tied_to_a_neighbour() {
        let nfkc = Normalizer::form(Form::Nfkc);
        for c in ('\0'..='\u{FFFF}').filter(|&c| is_plain(c)) {
            assert!(![('a', c), (c, 'a'), (c, c)].iter().any(|&(a, b)| share_grapheme(a, b)), "{c}");
            // A mark would be put after this one, whose class is the highest.
            let alone = nfkc.normalize(c.encode_utf8(&mut [0; 4])).unwrap().into_owned();
            assert_eq!(nfkc.normalize(&format!("1\u{345}{c}")).unwrap(), format!("1\u{345}{alone}"));
        }
    }
}
