//! Builds the games, the web table and the protos into the crate. Needs no `protoc` or Node.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    embed("games", "include_str", &out.join("games.rs"))?;
    #[cfg(feature = "server")]
    {
        embed("clients/web/dist", "include_bytes", &out.join("web.rs"))?;
        compile_protos(&out)?;
    }
    Ok(())
}

/// Every file below `dir`, sorted, so that the build is reproducible.
fn files(dir: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(dir).map_err(|error| format!("{}: {error}", dir.display()))? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

/// Writes a slice of (path within `dir`, contents).
fn embed(dir: &str, include: &str, to: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed={dir}");
    let mut code = String::from("&[\n");
    for path in files(Path::new(dir))? {
        let name = path.strip_prefix(dir)?.to_string_lossy().replace('\\', "/");
        let source = format!("/{dir}/{name}");
        writeln!(
            code,
            "({name:?}, {include}!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {source:?}))),"
        )?;
    }
    Ok(fs::write(to, code + "]")?)
}

#[cfg(feature = "server")]
fn compile_protos(out: &Path) -> Result<()> {
    use prost::Message;
    const TIMESTAMP: (&str, &str) = (".google.protobuf.Timestamp", "crate::proto::Timestamp");

    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(files(Path::new("proto"))?, ["proto"])?;
    let encoded = descriptors.encode_to_vec();
    fs::write(out.join("descriptors.bin"), &encoded)?;
    tonic_prost_build::configure()
        .compile_well_known_types(true)
        .extern_path(TIMESTAMP.0, TIMESTAMP.1)
        .compile_fds(descriptors)?;
    pbjson_build::Builder::new()
        .register_descriptors(&encoded)?
        .extern_path(TIMESTAMP.0, TIMESTAMP.1)
        .ignore_unknown_fields()
        .ignore_unknown_enum_variants()
        .build(&[".backnine"])?;
    Ok(())
}
