//! No circle of imports runs through the host's files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::layout::sources;

type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// Each path that starts with `crate::`, `super::` or `self::`, with its braces spelled out.
fn paths(code: &str) -> Vec<Vec<String>> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = lines.collect::<Vec<_>>().join(" ").replace("in crate::", "").replace("::", " :: ");
    let is_word = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let spaced: String =
        code.chars().map(|c| if is_word(c) { c.to_string() } else { format!(" {c} ") }).collect();
    let (mut found, mut path, mut prefixes) = (Vec::new(), Vec::new(), Vec::<Vec<String>>::new());
    let mut joined = false;
    for token in spaced.split_whitespace() {
        match token {
            "::" => {}
            "{" if joined => prefixes.push(path.clone()),
            word if word.starts_with(is_word) && (joined || !prefixes.is_empty()) => {
                path.push(word.to_owned());
            }
            _ => {
                found.push(std::mem::take(&mut path));
                match token {
                    "}" => drop(prefixes.pop()),
                    "," => path = prefixes.last().cloned().unwrap_or_default(),
                    word => path.push(word.to_owned()),
                }
            }
        }
        joined = token == "::";
    }
    found.retain(|path| path.len() > 1 && ["crate", "super", "self"].contains(&&*path[0]));
    found
}

/// A module depends on the files that it names, and on the modules that it declares.
fn imports(files: &BTreeMap<Module, String>) -> Imports {
    let of = |(module, code): (&Module, &String)| {
        let resolve = |path: Vec<String>| {
            let mut target = module.clone();
            for word in path {
                match &*word {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    "self" => {}
                    _ => target.push(word),
                }
            }
            (1..=target.len()).rev().map(|n| target[..n].to_vec()).find(|it| files.contains_key(it))
        };
        let children = files.keys().filter(|other| other.starts_with(module)).cloned();
        let named = paths(code).into_iter().filter_map(resolve);
        (module.clone(), named.chain(children).filter(|other| other != module).collect())
    };
    files.iter().map(of).collect()
}

/// The modules that are on a circle, or that import from one.
fn circular(mut imports: Imports) -> Vec<String> {
    while let Some((leaf, _)) =
        imports.iter().find(|(_, needs)| needs.iter().all(|it| !imports.contains_key(it)))
    {
        imports.remove(&leaf.clone());
    }
    imports.keys().map(|module| module.join("::")).collect()
}

fn module(path: &str) -> Module {
    let path = path.trim_start_matches("src/").trim_end_matches(".rs").trim_end_matches("/mod");
    path.split('/').map(String::from).collect()
}

#[test]
fn a_circle_is_found_through_braces_and_through_a_parent() {
    let check = |b: &str| {
        let files = [("h", ""), ("h/a", "use super::{c::C, b::B};"), ("h/b", b), ("h/c", "")];
        circular(imports(&files.map(|(path, code)| (module(path), code.into())).into()))
    };
    assert!(check("use crate::h::c::C; // super::a").is_empty());
    assert_eq!(check("fn f() { crate::h::a::g(); }"), ["h", "h::a", "h::b"]);
    assert_eq!(check("use super::Reexported;"), ["h", "h::a", "h::b"]);
}

#[test]
fn no_file_of_the_host_depends_on_itself() {
    let files: BTreeMap<_, _> = sources("src/host".as_ref())
        .iter()
        .map(|path| (module(path.to_str().unwrap()), fs::read_to_string(path).unwrap()))
        .filter(|(module, _)| !module.iter().any(|part| part == "tests"))
        .collect();
    assert!(files.len() > 20);
    assert_eq!(circular(imports(&files)), [""; 0]);
}
