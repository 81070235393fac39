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
    embed("clients/web/dist", "include_bytes", &out.join("web.rs"))?;
    #[cfg(feature = "proto")]
    protos::compile(&out)?;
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

#[cfg(feature = "proto")]
mod protos {
    use prost::Message;

    use super::{Path, Result, files, fs};

    pub const TIMESTAMP: (&str, &str) = (".google.protobuf.Timestamp", "crate::proto::Timestamp");

    pub fn compile(out: &Path) -> Result<()> {
        println!("cargo::rerun-if-changed=proto");
        let descriptors = protox::compile(files(Path::new("proto"))?, ["proto"])?;
        let encoded = descriptors.encode_to_vec();
        fs::write(out.join("descriptors.bin"), &encoded)?;
        let mut messages = prost_build::Config::new();
        messages.compile_well_known_types().extern_path(TIMESTAMP.0, TIMESTAMP.1);
        // A request is fingerprinted by its bytes, so a map must encode in one order.
        messages.btree_map(["."]);
        #[cfg(feature = "server")]
        {
            use super::services::{builder, compile_served};
            messages.service_generator(builder().build_server(false).service_generator());
            compile_served(descriptors.clone(), &out.join("served"))?;
        }
        messages.compile_fds(descriptors)?;
        pbjson_build::Builder::new()
            .register_descriptors(&encoded)?
            .extern_path(TIMESTAMP.0, TIMESTAMP.1)
            .btree_map(["."])
            .ignore_unknown_fields()
            .ignore_unknown_enum_variants()
            .build(&[".backnine"])?;
        Ok(())
    }
}

#[cfg(feature = "server")]
mod services {
    use prost_types::FileDescriptorSet;
    use prost_types::field_descriptor_proto::Type;

    use super::protos::TIMESTAMP;
    use super::{Path, Result, fs};

    /// The messages that `proto::served` has its own copies of.
    const COPIED: [&str; 5] = [
        "BotDecision",
        "PlayMatchesResponse",
        "PlayResponse",
        "SubmitMoveResponse",
        "WatchMatchResponse",
    ];

    /// The messages that are bytes in those copies.
    const ENCODED: [&str; 3] = ["Decision", "SeenEvent", "View"];

    /// Generates `proto::served`, which says what it is for.
    pub fn compile_served(mut descriptors: FileDescriptorSet, out: &Path) -> Result<()> {
        let mut builder = builder();
        for file in descriptors.file.iter_mut().filter(|file| file.package() == "backnine.v1") {
            let messages = file.message_type.iter().map(|message| message.name());
            let names = messages.chain(file.enum_type.iter().map(|kind| kind.name()));
            for name in names.filter(|name| !COPIED.contains(name)) {
                builder = builder
                    .extern_path(format!(".backnine.v1.{name}"), format!("crate::proto::{name}"));
            }
            for field in file.message_type.iter_mut().flat_map(|message| &mut message.field) {
                if ENCODED.contains(&field.type_name().trim_start_matches(".backnine.v1.")) {
                    field.set_type(Type::Bytes);
                    field.type_name = None;
                }
            }
        }
        fs::create_dir_all(out)?;
        // For the test in `wire` that holds each copy to its original.
        let check = |name| format!("check::<proto::{name}, proto::served::{name}>({name:?});");
        fs::write(out.join("checks.rs"), format!("{{ {} }}", COPIED.map(check).concat()))?;
        Ok(builder.out_dir(out).compile_fds(descriptors)?)
    }

    pub fn builder() -> tonic_prost_build::Builder {
        tonic_prost_build::configure()
            .codec_path("crate::proto::codec::Codec")
            .compile_well_known_types(true)
            .extern_path(TIMESTAMP.0, TIMESTAMP.1)
    }
}
