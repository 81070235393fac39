//! What `backnine serve` makes of its flags.

use crate::run::{Run, backnine};

/// Its input is closed, so it stops as soon as it has started.
fn serve(flags: &str) -> Run {
    let args = format!("serve --listen=127.0.0.1:0 --store=memory --stop-with-stdin {flags}");
    backnine(&Vec::from_iter(args.split_whitespace()))
}

#[test]
fn a_value_that_cannot_do_what_was_meant_gets_a_warning() {
    let mistakes = [
        "--log warning",
        "--web no/such/folder",
        "--allow-origin example.com",
        "--allow-origin https://example.com/golf",
        "--allow-origin https://*.example.com",
        "--allow-host example.com:8080",
    ];
    let said = serve(&mistakes.join(" ")).stderr;
    for mistake in mistakes {
        assert!(said.contains(&format!("warning: {mistake} ")), "{mistake} in {said}");
    }
    let sound = "--log INFO,backnine::store=debug --web games --allow-host example.com,* \
                 --allow-origin http://localhost:5173/,*";
    for flags in [sound, "--log="] {
        let said = serve(flags).stderr;
        assert!(said.contains("serving") && !said.contains("warning"), "{said}");
    }
}

#[test]
fn a_port_that_is_taken_is_refused_before_the_store_is_touched() {
    let (folder, taken) =
        (tempfile::tempdir().unwrap(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let (store, address) = (folder.path().join("golf.db"), taken.local_addr().unwrap().to_string());
    backnine(&["serve", "--listen", &address, "--store", store.to_str().unwrap()])
        .fails(1, "cannot listen");
    assert!(!store.exists());
}

#[test]
fn a_missing_certificate_is_named_with_its_flag() {
    serve("--tls-cert cert.pem --tls-key key.pem").fails(1, "--tls-cert cert.pem: I/O error");
}
