//! Gives the module with chats the stack that tok-jinja would elsewhere get from a thread of its own.

use std::env::var;

fn main() {
    if var("CARGO_CFG_TARGET_FAMILY").as_deref() == Ok("wasm") && var("CARGO_FEATURE_CHAT").is_ok() {
        println!("cargo::rustc-link-arg-cdylib=-zstack-size={}", 16 << 20);
    }
    println!("cargo::rerun-if-changed=build.rs");
}
