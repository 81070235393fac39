//! A log file is refused, or can be verified without a panic, and reads back as it was written.
#![no_main]

use backnine::log::Log;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = Log::read(bytes) else { return };
    if file.log.verify().is_ok() {
        let mut written = Vec::new();
        file.log.write(&mut written).unwrap();
        assert_eq!(Log::read(&written[..]).unwrap().log, file.log);
    }
});
