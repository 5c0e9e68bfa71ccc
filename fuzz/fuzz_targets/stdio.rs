//! Every line of `node --stdio` is a command, an error or blank.
#![no_main]

#[path = "../../src/stdio/fields.rs"]
mod fields;
#[path = "../../src/stdio/object_commands.rs"]
mod object_commands;
#[path = "../../src/stdio/parse.rs"]
mod parse;
#[path = "../../src/stdio/record_commands.rs"]
mod record_commands;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for line in input.split(|&byte| byte == b'\n') {
        match parse::parse(line, neighbourcast_node::Up::Y) {
            Some(parse::Line { command: Err(why), .. }) => assert!((1..1000).contains(&why.len())),
            Some(_) => {}
            None => {
                assert!(String::from_utf8_lossy(line).replace('\u{feff}', "").trim().is_empty())
            }
        }
    }
});
