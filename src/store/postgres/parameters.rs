//! libpq's connection parameters, from a URL and the `PG*` variables. The driver's own reader knows
//! a third of them, and no variable.

use std::collections::BTreeMap;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use crate::store::{Result, StoreError};

/// The variable that stands in for each parameter that a URL leaves out.
const VARIABLES: &[(&str, &str)] = &[
    ("PGAPPNAME", "application_name"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGCONNECT_TIMEOUT", "connect_timeout"),
    ("PGDATABASE", "dbname"),
    ("PGGSSENCMODE", "gssencmode"),
    ("PGHOST", "host"),
    ("PGHOSTADDR", "hostaddr"),
    ("PGLOADBALANCEHOSTS", "load_balance_hosts"),
    ("PGOPTIONS", "options"),
    ("PGPASSFILE", "passfile"),
    ("PGPASSWORD", "password"),
    ("PGPORT", "port"),
    ("PGREQUIREAUTH", "require_auth"),
    ("PGREQUIREPEER", "requirepeer"),
    ("PGREQUIRESSL", "requiressl"),
    ("PGSERVICE", "service"),
    ("PGSSLCERT", "sslcert"),
    ("PGSSLCERTMODE", "sslcertmode"),
    ("PGSSLCRL", "sslcrl"),
    ("PGSSLCRLDIR", "sslcrldir"),
    ("PGSSLKEY", "sslkey"),
    ("PGSSLMAXPROTOCOLVERSION", "ssl_max_protocol_version"),
    ("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
    ("PGSSLMODE", "sslmode"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGSSLSNI", "sslsni"),
    ("PGTARGETSESSIONATTRS", "target_session_attrs"),
    ("PGUSER", "user"),
];

/// The parameters that nothing has taken yet, each with the name that it was given under.
pub(super) struct Parameters {
    values: BTreeMap<String, (String, String)>,
    home: Option<PathBuf>,
}

impl Parameters {
    pub fn read(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Parameters> {
        let mut values = BTreeMap::new();
        for &(name, key) in VARIABLES {
            values.extend(variable(name).map(|value| (key.into(), (name.into(), value))));
        }
        // An empty `sslmode=` must not undo `PGSSLMODE`.
        for (key, value) in pairs(url)?.into_iter().filter(|(_, value)| !value.is_empty()) {
            values.insert(key.clone(), (key, value));
        }
        values.retain(|_, (_, value)| !value.is_empty());
        Ok(Parameters { values, home: variable("HOME").map(PathBuf::from) })
    }

    pub fn take(&mut self, key: &str) -> Option<String> {
        self.values.remove(key).map(|(_, value)| value)
    }

    /// Takes a parameter that must have one of these values.
    pub fn take_one_of(
        &mut self,
        key: &str,
        allowed: &[&'static str],
    ) -> Result<Option<&'static str>> {
        let Some((name, value)) = self.values.remove(key) else { return Ok(None) };
        let found = allowed.iter().find(|allowed| allowed.eq_ignore_ascii_case(&value));
        found.map(|&found| Some(found)).ok_or_else(|| {
            StoreError(format!("{name}={value} is not supported; use {}", allowed.join(", ")))
        })
    }

    /// Takes a list with commas, whose empty items stand for the default.
    pub fn take_list(&mut self, key: &str) -> Vec<String> {
        self.take(key).iter().flat_map(|list| list.split(',')).map(Into::into).collect()
    }

    /// Takes a file's path, or else gives libpq's default under the home folder, if it is there.
    pub fn take_file(&mut self, key: &str, default: &str) -> Option<PathBuf> {
        let given = self.take(key).map(PathBuf::from);
        given.or_else(|| Some(self.home.as_ref()?.join(default)).filter(|path| path.exists()))
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// Refuses whatever is left. Its value is not told, since it may be a secret.
    pub fn finish(self) -> Result<()> {
        self.values.into_values().next().map_or(Ok(()), |(name, _)| {
            Err(StoreError(format!("the connection parameter {name} is not supported")))
        })
    }
}

/// Whether this is libpq's other form, `host=db dbname=golf`.
pub(in crate::store) fn is_keyword_list(text: &str) -> bool {
    let first = text.split_once('=').map(|(key, _)| key.trim());
    VARIABLES.iter().any(|&(_, key)| Some(key) == first)
}

/// `postgres://[user[:password]@][host[:port],…][/dbname][?key=value&…]`, as keys and values.
fn pairs(url: &str) -> Result<Vec<(String, String)>> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    // A password may hold a bare `/` or `?`, and a parameter a bare `@`.
    let in_query = |before: &str| before.split_once('/').is_some_and(|(_, it)| it.contains('?'));
    let (credentials, rest) =
        rest.split_once('@').filter(|(before, _)| !in_query(before)).unwrap_or(("", rest));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, dbname) = rest.split_once('/').unwrap_or((rest, ""));
    let (hosts, ports): (Vec<_>, Vec<_>) = authority.split(',').map(host_and_port).unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));
    let mut pairs = vec![
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", dbname),
    ];
    pairs.retain(|(_, value)| !value.is_empty());
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let no_value = || StoreError("a parameter in the URL has no `=`".into());
        pairs.push(match pair.split_once('=').ok_or_else(no_value)? {
            ("ssl", "true") | ("requiressl", "1") => ("sslmode", "require"),
            pair => pair,
        });
    }
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Ok(pairs.into_iter().map(|(key, value)| (decode(key), decode(value))).collect())
}

fn host_and_port(text: &str) -> (&str, &str) {
    match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, port)) => (host, port.trim_start_matches(':')),
        None => text.split_once(':').unwrap_or((text, "")),
    }
}

/// The password on the first line of a `.pgpass` that fits this host, port, database and user.
pub(super) fn password_in(passfile: &str, wanted: [&str; 4]) -> Option<String> {
    let lines = passfile.trim_start_matches('\u{feff}').lines();
    lines.filter(|line| !line.starts_with('#')).find_map(|line| {
        let (mut fields, mut characters) = (vec![String::new()], line.chars());
        while let Some(character) = characters.next() {
            match character {
                ':' => fields.push(String::new()),
                '\\' => fields.last_mut()?.push(characters.next().unwrap_or('\\')),
                _ => fields.last_mut()?.push(character),
            }
        }
        let fits = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
        fields.into_iter().nth(4).filter(|_| fits)
    })
}
