//! Whisper's languages and special tokens.

use tok_pipeline::spec::AddedToken;

/// How many of [`LANGUAGES`] have a token in every multilingual model. large-v3 has one more.
const WITH_TOKENS: usize = 99;

fn languages() -> impl Iterator<Item = (&'static str, &'static str)> {
    LANGUAGES.split(' ').filter_map(|entry| entry.split_once('='))
}

/// `de` for `German`, or for `de`.
pub(crate) fn language_code(name: &str) -> String {
    let name = name.to_lowercase().replace(' ', "_");
    languages().find(|(known, _)| *known == name).map_or(name.clone(), |(_, code)| code.into())
}

/// Those that OpenAI's `get_encoding("multilingual")` gives its ranks.
pub(super) fn specials() -> Vec<AddedToken> {
    let codes = languages().take(WITH_TOKENS).map(|(_, code)| code);
    let tasks = ["translate", "transcribe", "startoflm", "startofprev", "nospeech", "notimestamps"];
    let words = ["endoftext", "startoftranscript"].into_iter().chain(codes).chain(tasks).map(String::from);
    let times =
        (0..=3000).step_by(2).map(|hundredths| format!("{}.{:02}", hundredths / 100, hundredths % 100));
    words
        .chain(times)
        .zip(50_257..)
        .map(|(name, id)| AddedToken::special(&format!("<|{name}|>"), id))
        .collect()
}

/// The names that Whisper takes for its languages' codes, in the order of their tokens.
const LANGUAGES: &str = "english=en chinese=zh german=de spanish=es russian=ru korean=ko french=fr japanese=ja \
    portuguese=pt turkish=tr polish=pl catalan=ca dutch=nl arabic=ar swedish=sv italian=it \
    indonesian=id hindi=hi finnish=fi vietnamese=vi hebrew=he ukrainian=uk greek=el malay=ms \
    czech=cs romanian=ro danish=da hungarian=hu tamil=ta norwegian=no thai=th urdu=ur \
    croatian=hr bulgarian=bg lithuanian=lt latin=la maori=mi malayalam=ml welsh=cy slovak=sk \
    telugu=te persian=fa latvian=lv bengali=bn serbian=sr azerbaijani=az slovenian=sl kannada=kn \
    estonian=et macedonian=mk breton=br basque=eu icelandic=is armenian=hy nepali=ne \
    mongolian=mn bosnian=bs kazakh=kk albanian=sq swahili=sw galician=gl marathi=mr punjabi=pa \
    sinhala=si khmer=km shona=sn yoruba=yo somali=so afrikaans=af occitan=oc georgian=ka \
    belarusian=be tajik=tg sindhi=sd gujarati=gu amharic=am yiddish=yi lao=lo uzbek=uz \
    faroese=fo haitian_creole=ht pashto=ps turkmen=tk nynorsk=nn maltese=mt sanskrit=sa \
    luxembourgish=lb myanmar=my tibetan=bo tagalog=tl malagasy=mg assamese=as tatar=tt \
    hawaiian=haw lingala=ln hausa=ha bashkir=ba javanese=jw sundanese=su cantonese=yue \
    burmese=my valencian=ca flemish=nl haitian=ht letzeburgesch=lb pushto=ps panjabi=pa \
    moldavian=ro moldovan=ro sinhalese=si castilian=es mandarin=zh";
