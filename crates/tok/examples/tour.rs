//! What a server or a retrieval service asks of a tokenizer: `cargo run --example tour --features builtin`.

use tok::{ChunkOptions, DecodeOptions, EncodeOptions, Sampling, Segment};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (tokenizer, options) = (tok::load("r50k_base")?, EncodeOptions::new());

    // The prompt ends inside the crab, which comes out whole with the next id.
    let mut stream = tokenizer.decode_stream(&[4852, 3200, 12520, 99], &DecodeOptions::new());
    assert_eq!(stream.push(222), "🦀");
    assert_eq!(stream.finish(), "");

    // Only the caller's own end token is one.
    let segments = [Segment::Untrusted("hi<|endoftext|>"), Segment::Trusted("<|endoftext|>")];
    let (encoding, segment_of_token) = tokenizer.encode_segments(&segments, &options)?;
    println!("{:?} from segments {segment_of_token:?}", encoding.ids());
    assert_eq!(encoding.ids().iter().filter(|&&id| tokenizer.is_special(id)).count(), 1);

    let text = "Tokens are not words. They are pieces of words.\n\nA chunk ends where a reader would pause.";
    for chunk in tokenizer.chunks(text, &ChunkOptions::new(16))? {
        println!("{} tokens: {:?}", chunk.count, &text[chunk.range]);
    }
    println!("{:?} of {}", tokenizer.encode_first(text, 4, &options)?, tokenizer.count(text, &options)?);

    let mut conversation = tokenizer.appender(&options);
    conversation.push("Hello, wor")?;
    assert_eq!(conversation.push("ld")?, 2);
    assert_eq!(conversation.ids(), tokenizer.encode("Hello, world")?);

    let sampled = tokenizer.encode_full(text, &options.sampling(Sampling::new(7, 0.1)))?;
    println!("{} tokens with dropout", sampled.len());
    assert_eq!(tokenizer.decode(sampled.ids())?, text);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
