//! The four dialogue formats. What is read is written in each of them, and must be readable again.

#![no_main]

use std::io::BufReader;

use tok::mutators::{Episode, Format, Reader, Writer};
use tok_fuzz::sow;

const FORMATS: [Format; 4] = [Format::Parlai, Format::Conversations, Format::OpenAi, Format::ShareGpt];
const SOURCES: [&str; 2] = [
    "text:a persona\\nHi\tlabels:Hello|Hey\tlabel_candidates:Hello|__PIPE__\treward:1\ntext:Bye\tepisode_done:True\n",
    r#"{"id":1,"tools":[{"a":null}],"messages":[{"role":"system","content":"Be kind"},{"role":"user","name":"u",
    "content":[{"type":"text","text":"Hi"}]},{"role":"assistant","content":null,"tool_calls":[{"id":"1"}]},
    {"role":"tool","content":"4"},{"role":"assistant","content":"é\n","weight":0}]}"#,
];

fn write(episodes: &[Episode], format: Format, array: bool) -> Vec<u8> {
    let (mut writer, mut out) = (Writer::new(format).array(array), Vec::new());
    episodes.iter().for_each(|episode| writer.write(episode, &mut out));
    writer.finish(&mut out);
    out
}

fn seeds() -> Vec<Vec<u8>> {
    let sources = [SOURCES[0].to_owned(), SOURCES[1].replace('\n', "")];
    let episodes = sources.iter().flat_map(|source| Reader::new("", source.as_bytes())).map(Result::unwrap);
    let episodes: Vec<_> = episodes.collect();
    FORMATS.iter().flat_map(|&format| [false, true].map(|array| write(&episodes, format, array))).collect()
}

libfuzzer_sys::fuzz_target!(init: sow("dialogues", seeds()), |data: &[u8]| {
    Format::detect(&String::from_utf8_lossy(data));
    Reader::new("", BufReader::with_capacity(3, data)).count();
    let episodes: Vec<_> = Reader::new("", data).flatten().collect();
    episodes.iter().for_each(|episode| drop(tok::chat::Dialogue::from_episode(episode)));
    for format in FORMATS {
        let written = write(&episodes, format, data.len().is_multiple_of(2));
        // ParlAI text may hold other roles and no user, which the chat formats refuse.
        let mut errors = Reader::new("", &written[..]).expecting(format).filter_map(Result::err);
        if let Some(error) = errors.find(|error| !error.to_string().contains("the role")) {
            panic!("{error}, in what was written as {format}: {:?}", String::from_utf8_lossy(&written));
        }
    }
});
