//! Every field of a request, at its worst.

use std::collections::HashSet;

use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MapKey, MessageDescriptor, Value};

/// The bytes of a text at its worst. No limit on a field of text is as long.
pub const LONG: usize = 200_000;

/// The items of a list or a map at its worst.
const MANY: usize = 5000;

/// The way to each field of a message, and of the messages in it that are not yet in `seen`.
pub fn paths(message: &MessageDescriptor, seen: &mut HashSet<String>) -> Vec<Vec<FieldDescriptor>> {
    let mut found = Vec::new();
    for field in message.fields() {
        found.push(vec![field.clone()]);
        if let Kind::Message(nested) = field.kind()
            && !field.is_map()
            && seen.insert(nested.full_name().into())
        {
            let within = paths(&nested, seen).into_iter();
            found.extend(within.map(|path| [vec![field.clone()], path].concat()));
        }
    }
    found
}

/// Sets a field to its worst. A list or a map gets `many` items, or else one that is at its worst.
pub fn set_worst(message: &mut DynamicMessage, path: &[FieldDescriptor], many: bool) {
    let (field, rest) = path.split_first().unwrap();
    let (value, kind) = (message.get_field_mut(field), field.kind());
    match value {
        Value::Map(map) => {
            let kind = kind.as_message().unwrap().map_entry_value_field().kind();
            let usual = |number: usize| (number.to_string(), Value::String("a".repeat(40)));
            let entries = match many {
                true => (0..MANY).map(usual).collect(),
                false => vec![("a".repeat(LONG), worst(&kind))],
            };
            map.extend(entries.into_iter().map(|(key, value)| (MapKey::String(key), value)));
        }
        Value::List(items) => {
            if items.is_empty() {
                items.push(Value::default_value(&kind));
            }
            match &mut items[0] {
                Value::Message(first) if !rest.is_empty() => set_worst(first, rest, many),
                first if many => *items = vec![first.clone(); MANY],
                first => *first = worst(&kind),
            }
        }
        Value::Message(nested) if !rest.is_empty() => set_worst(nested, rest, many),
        value => *value = worst(&kind),
    }
}

fn worst(kind: &Kind) -> Value {
    match Value::default_value(kind) {
        Value::Bool(_) => Value::Bool(true),
        Value::I32(_) => Value::I32(i32::MAX),
        Value::I64(_) => Value::I64(i64::MAX),
        Value::U32(_) => Value::U32(u32::MAX),
        Value::U64(_) => Value::U64(u64::MAX),
        Value::F32(_) => Value::F32(f32::NAN),
        Value::F64(_) => Value::F64(f64::NAN),
        Value::String(_) => Value::String("a".repeat(LONG)),
        Value::Bytes(_) => Value::Bytes(vec![b'a'; LONG].into()),
        Value::EnumNumber(_) => Value::EnumNumber(i32::MAX),
        // A message is at its worst empty, since its own fields have their turns.
        empty => empty,
    }
}
