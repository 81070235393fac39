//! An OpenAPI 3.1 description of the Connect calls, made from the protos.

use prost_reflect::{DescriptorPool, FieldDescriptor, FileDescriptor, Kind, MethodDescriptor};
use serde_json::{Map, Value, json};

const PACKAGE: &str = "backnine.v1";

const STREAMED: &str = "A streamed call: each message, the request too, follows a byte of flags and \
                        its length in four bytes, big-endian. The last has the flags 2, and holds any error.";

pub(in crate::server) fn describe(pool: &DescriptorPool) -> Value {
    let services = pool.services().filter(|service| service.package_name() == PACKAGE);
    let methods: Vec<_> = services.flat_map(|it| it.methods().collect::<Vec<_>>()).collect();
    let paths = methods.iter().filter(|method| !method.is_client_streaming()).map(|method| {
        let path = format!("/{}/{}", method.parent_service().full_name(), method.name());
        (path, json!({"post": operation(method)}))
    });
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Backnine", "version": env!("CARGO_PKG_VERSION")},
        "security": [{"bearer": []}, {}],
        "paths": paths.collect::<Map<_, _>>(),
        "components": {
            "securitySchemes": {"bearer": {
                "type": "http", "scheme": "bearer", "description": "An API key, or a token of the match."
            }},
            "schemas": schemas(pool),
        },
    })
}

fn operation(method: &MethodDescriptor) -> Value {
    let (mut description, mut media_type) =
        (comment(&method.parent_file(), method.path()), "application/json");
    if method.is_server_streaming() {
        (description, media_type) =
            (format!("{description}\n\n{STREAMED}"), "application/connect+json");
    }
    let content = |name: &str| json!({media_type: {"schema": reference(name)}});
    json!({
        "operationId": method.name(),
        "tags": [method.parent_service().name()],
        "description": description,
        "requestBody": {"required": true, "content": content(method.input().full_name())},
        "responses": {
            "200": {"description": "The answer.", "content": content(method.output().full_name())},
            "default": {
                "description": "The call failed. The header `backnine-reason` has its ErrorReason.",
                "content": {"application/json": {"schema": reference("connect.Error")}},
            },
        },
    })
}

fn schemas(pool: &DescriptorPool) -> Map<String, Value> {
    let mut schemas = Map::new();
    for message in
        pool.all_messages().filter(|it| it.package_name() == PACKAGE && !it.is_map_entry())
    {
        let fields =
            message.fields().map(|field| (field.json_name().to_owned(), field_schema(&field)));
        let schema = json!({
            "type": "object",
            "description": comment(&message.parent_file(), message.path()),
            "properties": fields.collect::<Map<_, _>>(),
        });
        schemas.insert(message.full_name().into(), schema);
    }
    for choice in pool.all_enums().filter(|it| it.package_name() == PACKAGE) {
        let names: Vec<_> = choice.values().map(|value| value.name().to_owned()).collect();
        let description = comment(&choice.parent_file(), choice.path());
        let schema = json!({"type": "string", "description": description, "enum": names});
        schemas.insert(choice.full_name().into(), schema);
    }
    let text = json!({"type": "string"});
    let details = json!({"type": "array", "items": {"type": "object"}});
    let error = json!({"type": "object", "properties": {"code": text, "message": text, "details": details}});
    schemas.insert("connect.Error".into(), error);
    schemas
}

fn field_schema(field: &FieldDescriptor) -> Value {
    let mut schema = match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            let value = kind_schema(&entry.map_entry_value_field().kind());
            json!({"type": "object", "additionalProperties": value})
        }
        kind if field.is_list() => json!({"type": "array", "items": kind_schema(&kind)}),
        kind => kind_schema(&kind),
    };
    let mut description = comment(&field.parent_file(), field.path());
    if let Some(oneof) = field.containing_oneof().filter(|oneof| oneof.fields().len() > 1) {
        let names: Vec<_> = oneof.fields().map(|field| field.json_name().to_owned()).collect();
        description += &format!(" At most one of {} is set.", names.join(", "));
    }
    schema["description"] = description.into();
    schema
}

fn kind_schema(kind: &Kind) -> Value {
    match kind {
        Kind::Double | Kind::Float => json!({"type": "number"}),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => {
            json!({"type": "integer", "format": "int32"})
        }
        Kind::Uint32 | Kind::Fixed32 => {
            json!({"type": "integer", "minimum": 0, "maximum": u32::MAX})
        }
        // Answers have these as strings, since JavaScript would round them.
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 | Kind::Uint64 | Kind::Fixed64 => {
            json!({"type": ["string", "integer"], "format": "int64"})
        }
        Kind::Bool => json!({"type": "boolean"}),
        Kind::String => json!({"type": "string"}),
        Kind::Bytes => json!({"type": "string", "contentEncoding": "base64"}),
        Kind::Message(message) if message.full_name() == "google.protobuf.Timestamp" => {
            json!({"type": "string", "format": "date-time"})
        }
        Kind::Message(message) => reference(message.full_name()),
        Kind::Enum(choice) => reference(choice.full_name()),
    }
}

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let places = file.file_descriptor_proto().source_code_info.iter().flat_map(|it| &it.location);
    let words = places
        .filter(|place| place.path == path)
        .flat_map(|it| it.leading_comments().split_whitespace());
    words.collect::<Vec<_>>().join(" ")
}
