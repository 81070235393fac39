//! In every built-in game, text is refused in one plain line, or is a hand that reads back as itself.
#![no_main]

use backnine::rules::Catalog;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    for rules in Catalog::built_in().iter() {
        match rules.parse_hand(&text) {
            Ok(hand) => {
                assert_eq!(rules.parse_hand(&rules.write_hand(&hand)), Ok(hand));
                assert!(rules.explain(&hand).contains("stroke"));
            }
            Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
        }
    }
});
