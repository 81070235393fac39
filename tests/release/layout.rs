//! The layout shows the design: a module imports only from those above it in `lib.rs`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const ORDER: &str = "rules game bots play text env proto wire log review arena binding trust store \
                     scheduler host grpc server client tools cli";

pub fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "rs")).collect()
}

/// The modules that follow `crate::`, alone or in braces.
fn imports(code: &str) -> Vec<&str> {
    let first_word =
        |text| str::split(text, |c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split(';').next().unwrap().split(',').map(str::trim).collect(),
        None => vec![rest],
    });
    paths.map(first_word).collect()
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    assert_eq!(
        imports("use crate::{store, wire};\nlet a = crate::host::b();"),
        ["store", "wire", "host"]
    );
    let library = fs::read_to_string("src/lib.rs").unwrap();
    let declared = library
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'));
    let declared: Vec<_> = declared.collect();
    let order: Vec<_> = ORDER.split(' ').filter(|module| declared.contains(module)).collect();
    assert_eq!(declared, order);
    for (place, module) in order.iter().enumerate() {
        for path in sources(&Path::new("src").join(module)) {
            let code = fs::read_to_string(&path).unwrap();
            let below: Vec<_> = imports(&code)
                .into_iter()
                .filter(|import| order[place + 1..].contains(import))
                .collect();
            assert!(below.is_empty(), "{} imports {below:?}", path.display());
        }
    }
}

/// The packages that the library needs with these features, on this platform.
fn dependencies(features: &str) -> Vec<String> {
    let tree =
        "tree --locked --package backnine --no-default-features --edges no-dev --prefix none";
    let output = Command::new(env!("CARGO"))
        .args(tree.split(' '))
        .args(["--features", features])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines = String::from_utf8(output.stdout).unwrap();
    lines.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

#[test]
fn only_the_server_needs_a_runtime_grpc_or_a_store() {
    let [none, proto, server] = ["", "proto", "server"].map(dependencies);
    let needs = |packages: &[String], name| packages.iter().any(|package| package.contains(name));
    for name in ["tokio", "tonic", "hyper", "sqlite", "postgres"] {
        assert_eq!(
            [&none, &proto, &server].map(|it| needs(it, name)),
            [false, false, true],
            "{name}"
        );
    }
    assert_eq!([&none, &proto].map(|it| needs(it, "prost")), [false, true]);
}
