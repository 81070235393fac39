//! The reference pages match the product. `UPDATE_DOCS=1 cargo test --test release` rewrites
//! `docs/api.md` from the protos.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;

use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{
    DescriptorProto, EnumDescriptorProto, FileDescriptorProto, FileDescriptorSet,
    ServiceDescriptorProto,
};

use crate::rig::backnine;

/// Each comment of a file, by the path of the thing that it describes.
struct Comments(HashMap<Vec<i32>, String>);

impl Comments {
    fn of(file: &FileDescriptorProto) -> Comments {
        let places = &file.source_code_info.as_ref().unwrap().location;
        let one_line =
            |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
        Comments(
            places
                .iter()
                .map(|place| (place.path.clone(), one_line(place.leading_comments())))
                .collect(),
        )
    }

    fn at(&self, path: &[i32]) -> &str {
        &self.0[path]
    }
}

fn link(type_name: &str) -> String {
    match type_name.strip_prefix(".backnine.v1.") {
        Some(name) => format!("[{name}](#{})", name.to_lowercase()),
        None => type_name.trim_start_matches('.').into(),
    }
}

fn message(page: &mut String, message: &DescriptorProto, comments: &Comments, index: i32) {
    writeln!(page, "\n### {}\n\n{}", message.name(), comments.at(&[4, index])).unwrap();
    if !message.field.is_empty() {
        page.push_str("\n| field | type | |\n|---|---|---|\n");
    }
    for (field, number) in message.field.iter().zip(0..) {
        let label = match field.oneof_index {
            _ if field.proto3_optional() => "optional ".into(),
            Some(oneof) => format!("oneof `{}`: ", message.oneof_decl[oneof as usize].name()),
            None if field.label() == Label::Repeated => "repeated ".into(),
            None => String::new(),
        };
        let kind = match field.r#type() {
            Type::Message | Type::Enum => link(field.type_name()),
            scalar => scalar.as_str_name().trim_start_matches("TYPE_").to_lowercase(),
        };
        writeln!(
            page,
            "| `{}` | {label}{kind} | {} |",
            field.name(),
            comments.at(&[4, index, 2, number])
        )
        .unwrap();
    }
}

fn service(page: &mut String, service: &ServiceDescriptorProto, comments: &Comments, index: i32) {
    writeln!(page, "\n## {}\n\n{}", service.name(), comments.at(&[6, index])).unwrap();
    page.push_str("\n| call | request | response | |\n|---|---|---|---|\n");
    let side = |streams, name| format!("{}{}", if streams { "stream " } else { "" }, link(name));
    for (method, number) in service.method.iter().zip(0..) {
        let request = side(method.client_streaming(), method.input_type());
        let response = side(method.server_streaming(), method.output_type());
        let comment = comments.at(&[6, index, 2, number]);
        writeln!(page, "| `{}` | {request} | {response} | {comment} |", method.name()).unwrap();
    }
}

fn enumeration(page: &mut String, choice: &EnumDescriptorProto, comments: &Comments, index: i32) {
    writeln!(page, "\n### {}\n\n{}", choice.name(), comments.at(&[5, index])).unwrap();
    page.push_str("\n| value | |\n|---|---|\n");
    for (value, number) in choice.value.iter().zip(0..) {
        writeln!(page, "| `{}` | {} |", value.name(), comments.at(&[5, index, 2, number])).unwrap();
    }
}

/// Every service's calls, and then each file's types. `MatchService` leads both parts.
fn api_page() -> String {
    let mut files = FileDescriptorSet::decode(backnine::proto::DESCRIPTORS).unwrap().file;
    files.retain(|file| file.package() == "backnine.v1");
    files.sort_by_key(|file| {
        (!file.name().ends_with("/match_service.proto"), file.service.is_empty(), file.name.clone())
    });
    let files = Vec::from_iter(files.iter().map(|file| (file, Comments::of(file))));
    let mut page = String::from(
        "# API reference\n\nThe services come first, then the messages and enums of each proto file. \
         [protocol.md](protocol.md) says how the calls fit together.\n\n\
         Generated from `proto/backnine/v1/` by `UPDATE_DOCS=1 cargo test --test release`.\n",
    );
    for (file, comments) in &files {
        for (one, index) in file.service.iter().zip(0..) {
            service(&mut page, one, comments, index);
        }
    }
    for (file, comments) in &files {
        writeln!(page, "\n## {}", file.name().trim_start_matches("backnine/v1/")).unwrap();
        for (one, index) in file.message_type.iter().zip(0..) {
            message(&mut page, one, comments, index);
        }
        for (one, index) in file.enum_type.iter().zip(0..) {
            enumeration(&mut page, one, comments, index);
        }
    }
    page
}

fn help(args: &[&str]) -> String {
    String::from_utf8(backnine(&[args, &["--help"]].concat()).stdout).unwrap()
}

#[test]
fn the_api_reference_is_what_the_protos_give() {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write("docs/api.md", api_page()).unwrap();
    }
    assert!(
        fs::read_to_string("docs/api.md").unwrap() == api_page(),
        "run: UPDATE_DOCS=1 cargo test --test release"
    );
}

#[test]
fn the_command_line_page_has_every_command_and_each_help_has_an_example() {
    let (all, page) = (help(&[]), fs::read_to_string("docs/cli.md").unwrap());
    let lines =
        all.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> = lines
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.contains(&"serve"));
    for command in commands {
        assert!(page.contains(&format!("| `{command}")), "docs/cli.md lacks {command}");
        assert!(help(&[command]).contains("Example"), "{command} --help has no example");
    }
}

#[test]
fn every_flag_of_serve_is_also_an_environment_variable() {
    let help = help(&["serve"]).split_whitespace().collect::<Vec<_>>().join(" ");
    let flags = help
        .split("Examples:")
        .next()
        .unwrap()
        .split(' ')
        .filter_map(|word| word.strip_prefix("--"));
    for flag in flags.filter(|&flag| flag != "help") {
        assert!(
            help.contains(&format!("[env: BACKNINE_{}", flag.to_uppercase().replace('-', "_"))),
            "--{flag}"
        );
    }
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string("README.md").unwrap();
    let mut pages: Vec<_> =
        fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(pages.iter().all(|page| readme.contains(page.to_str().unwrap())), "{pages:?}");
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    for page in pages.into_iter().chain(["README.md".into()]) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                target.starts_with("http")
                    || page.with_file_name("").join(target).exists()
                    || target.is_empty(),
                "{page:?}: {target}"
            );
        }
    }
}

#[test]
fn the_readme_shows_the_example_that_the_python_client_runs() {
    let example = fs::read_to_string("clients/python/examples/match.py").unwrap();
    assert!(
        fs::read_to_string("README.md")
            .unwrap()
            .contains(&example[example.find("import ").unwrap()..])
    );
}
