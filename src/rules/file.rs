//! Reading a rules file.

use toml::{Table, Value};

use super::spec::Spec;
use super::validate::RulesError;

pub(super) fn parse(text: &str) -> Result<Spec, RulesError> {
    let failed = |error: toml::de::Error| RulesError::new("rules", error.message());
    let mut table: Table = text.parse().map_err(failed)?;
    for list in ["cards", "patterns"] {
        if let Some(Value::Table(entries)) = table.remove(list) {
            let named = entries.into_iter().map(|(name, mut entry)| {
                if let Value::Table(fields) = &mut entry {
                    fields.insert("name".into(), name.into());
                }
                entry
            });
            table.insert(list.into(), Value::Array(named.collect()));
        }
    }
    table.try_into().map_err(failed)
}
