//! What the connection parameters mean: the hosts to try, and how to speak to each.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use rand::seq::SliceRandom;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::version::{TLS12, TLS13};
use tokio_postgres::config::{Config, SslMode, SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::TIMEOUT;
use super::parameters::{Parameters, password_in};
use crate::store::{Result, StoreError};
use crate::trust::{Verification, Verifier, read_certificates};

/// The time that each of several hosts has to answer, unless `connect_timeout` says otherwise.
const HOST_TIMEOUT: Duration = Duration::from_secs(3);

/// Where packages of PostgreSQL put its socket, for a URL that names no host.
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// The parameters that the driver reads itself: libpq's name, the driver's, and our default.
const DRIVER_PARAMETERS: &[(&str, &str, Option<&str>)] = &[
    ("channel_binding", "channel_binding", None),
    ("connect_timeout", "connect_timeout", None),
    ("dbname", "dbname", None),
    ("keepalives", "keepalives", None),
    ("keepalives_count", "keepalives_retries", None),
    ("keepalives_retries", "keepalives_retries", None),
    ("keepalives_idle", "keepalives_idle", Some("15")),
    ("keepalives_interval", "keepalives_interval", Some("5")),
    ("options", "options", None),
    ("password", "password", None),
    ("sslnegotiation", "sslnegotiation", None),
    ("tcp_user_timeout", "tcp_user_timeout", Some("10000")),
];

/// These change nothing here: text is always UTF-8, and there is no Kerberos or TLS compression.
const IGNORED: &[&str] =
    &["client_encoding", "gssdelegation", "gsslib", "krbsrvname", "sslcompression"];

pub(super) struct Target {
    pub hosts: Vec<DatabaseHost>,
    /// Whether the parameters rule out a host that is read-only.
    pub must_write: bool,
    /// The time for one address to accept a session.
    pub timeout: Duration,
    /// Tried in turn, until the server takes one.
    pub ssl_modes: &'static [SslMode],
    pub tls: MakeRustlsConnect,
}

pub(super) struct DatabaseHost {
    /// A name, an address, or the folder of a Unix socket.
    pub name: String,
    /// From `hostaddr`, in place of the name's addresses.
    pub address: Option<IpAddr>,
    pub port: u16,
    pub config: Config,
}

impl Target {
    pub fn new(mut parameters: Parameters) -> Result<Target> {
        let config = driver_config(&mut parameters)?;
        let mut hosts = hosts(&mut parameters, &config)?;
        if parameters.take_one_of("load_balance_hosts", &["disable", "random"])? == Some("random") {
            hosts.shuffle(&mut rand::rng());
        }
        let attributes = ["any", "read-write", "primary"];
        let attributes = parameters.take_one_of("target_session_attrs", &attributes)?;
        let default_timeout = if hosts.len() > 1 { HOST_TIMEOUT } else { TIMEOUT };
        let (ssl_modes, tls) = tls(&mut parameters, &config)?;
        parameters.take_one_of("gssencmode", &["disable", "prefer"])?;
        IGNORED.iter().for_each(|key| drop(parameters.take(key)));
        parameters.finish()?;
        Ok(Target {
            must_write: hosts.len() > 1 || attributes.is_some_and(|wanted| wanted != "any"),
            timeout: config.get_connect_timeout().copied().unwrap_or(default_timeout),
            hosts,
            ssl_modes,
            tls,
        })
    }
}

/// What all hosts share.
fn driver_config(parameters: &mut Parameters) -> Result<Config> {
    let mut text = String::new();
    for &(key, drivers_key, default) in DRIVER_PARAMETERS {
        if let Some(value) = parameters.take(key).or(default.map(Into::into)) {
            let value = value.replace('\\', r"\\").replace('\'', r"\'");
            text += &format!("{drivers_key}='{value}' ");
        }
    }
    let mut config: Config = text.parse()?;
    let user = parameters.take("user").or_else(|| whoami::username().ok());
    config.user(user.ok_or_else(|| StoreError("name a user, in the URL or in PGUSER".into()))?);
    let fallback = parameters.take("fallback_application_name");
    let name = parameters.take("application_name").or(fallback);
    config.application_name(name.as_deref().unwrap_or("backnine"));
    Ok(config)
}

fn hosts(parameters: &mut Parameters, shared: &Config) -> Result<Vec<DatabaseHost>> {
    let [names, addresses, ports] =
        ["host", "hostaddr", "port"].map(|key| parameters.take_list(key));
    let count = names.len().max(addresses.len()).max(1);
    let fits = |list: &[String]| list.is_empty() || list.len() == count;
    if !(fits(&names) && fits(&addresses) && (fits(&ports) || ports.len() == 1)) {
        return Err(StoreError("the lists host, hostaddr and port differ in length".into()));
    }
    // As in libpq, a password file that cannot be read is like none.
    let passfile = parameters.take_file("passfile", ".pgpass");
    let passfile = passfile.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let mut hosts = Vec::new();
    for place in 0..count {
        let [name, address, port] =
            [names.get(place), addresses.get(place), ports.get(place).or(ports.first())]
                .map(|item| item.map(String::as_str).filter(|item| !item.is_empty()));
        // A port that is no number may be part of a password, so it is not told.
        let invalid = |key| StoreError(format!("the connection parameter {key} is invalid"));
        let port: u16 = port.unwrap_or("5432").parse().map_err(|_| invalid("port"))?;
        let ip = address.map(str::parse).transpose().map_err(|_| invalid("hostaddr"))?;
        let has_socket =
            |folder: &&str| std::path::Path::new(&format!("{folder}/.s.PGSQL.{port}")).exists();
        let socket = || SOCKET_FOLDERS.into_iter().find(has_socket).unwrap_or(SOCKET_FOLDERS[0]);
        let name = name.or(address).unwrap_or_else(socket);
        let mut config = shared.clone();
        config.host(name).port(port);
        let user = shared.get_user().unwrap_or_default();
        let listed_as = if SOCKET_FOLDERS.contains(&name) { "localhost" } else { name };
        let line = [listed_as, &port.to_string(), shared.get_dbname().unwrap_or(user), user];
        if let (None, Some(password)) = (shared.get_password(), password_in(&passfile, line)) {
            config.password(password);
        }
        hosts.push(DatabaseHost { name: name.into(), address: ip, port, config });
    }
    Ok(hosts)
}

/// Unlike libpq's, `require` checks the certificate in full, as does a root given with no mode.
fn verification(parameters: &mut Parameters) -> Result<(&'static [SslMode], Verification)> {
    let modes = ["verify-full", "verify-ca", "require", "no-verify", "prefer", "allow", "disable"];
    let required = parameters.take_one_of("requiressl", &["0", "1"])? == Some("1");
    let default = if required || parameters.has("sslrootcert") { "require" } else { "prefer" };
    Ok(match parameters.take_one_of("sslmode", &modes)?.unwrap_or(default) {
        "disable" => (&[SslMode::Disable], Verification::None),
        "allow" => (&[SslMode::Disable, SslMode::Require], Verification::None),
        "prefer" => (&[SslMode::Prefer, SslMode::Disable], Verification::None),
        "no-verify" => (&[SslMode::Require], Verification::None),
        "verify-ca" => (&[SslMode::Require], Verification::Issuer),
        _ => (&[SslMode::Require], Verification::Full),
    })
}

fn tls(
    parameters: &mut Parameters,
    config: &Config,
) -> Result<(&'static [SslMode], MakeRustlsConnect)> {
    let unfit = |key: &str, why: &dyn std::fmt::Display| StoreError(format!("{key} {why}"));
    let (modes, mut verification) = verification(parameters)?;
    let roots = parameters.take_file("sslrootcert", ".postgresql/root.crt");
    let roots = roots.filter(|path| path.as_os_str() != "system");
    // Anyone can get a certificate from a public root, so only the name says whose it is.
    if roots.is_none() && verification == Verification::Issuer {
        verification = Verification::Full;
    }
    let verifier = Verifier::new(verification, roots.as_deref());
    let verifier = Arc::new(verifier.map_err(|why| unfit("sslrootcert", &why))?);

    let known = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"];
    let oldest = parameters.take_one_of("ssl_min_protocol_version", &known)?;
    let newest = parameters.take_one_of("ssl_max_protocol_version", &known[2..])?;
    let versions: &[_] = match (oldest, newest) {
        (Some("TLSv1.3"), _) => &[&TLS13],
        (_, Some("TLSv1.2")) => &[&TLS12],
        _ => &[&TLS13, &TLS12],
    };
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is light to build")]
    let builder = rustls::ClientConfig::builder_with_protocol_versions(versions)
        .dangerous()
        .with_custom_certificate_verifier(verifier);

    let certificate = parameters.take_file("sslcert", ".postgresql/postgresql.crt");
    let key = parameters.take_file("sslkey", ".postgresql/postgresql.key");
    let mut tls = match certificate.filter(|_| modes != [SslMode::Disable]) {
        None => builder.with_no_client_auth(),
        Some(certificate) => {
            let chain = read_certificates(&certificate).map_err(|why| unfit("sslcert", &why))?;
            let path = key.ok_or_else(|| unfit("sslcert", &"needs sslkey"))?;
            let bad_key = |why: &dyn std::fmt::Display| {
                unfit(
                    "sslkey",
                    &format!(
                        "{}: {why}; give the certificate's key, in PEM with no password",
                        path.display()
                    ),
                )
            };
            let key = PrivateKeyDer::from_pem_file(&path).map_err(|why| bad_key(&why))?;
            // Nothing here reads the certificate, which may be of X.509's first version.
            let key = builder.crypto_provider().key_provider.load_private_key(key);
            let key = rustls::sign::CertifiedKey::new(chain, key.map_err(|why| bad_key(&why))?);
            builder.with_client_cert_resolver(Arc::new(rustls::sign::SingleCertAndKey::from(key)))
        }
    };
    tls.enable_sni = parameters.take_one_of("sslsni", &["0", "1"])? != Some("0");
    if config.get_ssl_negotiation() == SslNegotiation::Direct {
        if modes != [SslMode::Require] {
            return Err(unfit("sslnegotiation=direct", &"needs an sslmode that requires TLS"));
        }
        tls.alpn_protocols = vec![b"postgresql".to_vec()];
    }
    Ok((modes, MakeRustlsConnect::new(tls)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The variables are written as in a shell: `A=1 B=2`.
    fn parameters(url: &str, variables: &str) -> Result<Parameters> {
        let variable = |name: &str| {
            let mut set = variables.split(' ').filter_map(|pair| pair.split_once('='));
            set.find(|&(key, _)| key == name).map(|(_, value)| value.to_owned())
        };
        Parameters::read(&format!("postgres://{url}"), variable)
    }

    /// Each host as `user:password@name:port/dbname`.
    fn hosts(url: &str, variables: &str) -> String {
        let target = Target::new(parameters(url, variables).unwrap()).unwrap();
        let describe = |DatabaseHost { name, port, config, .. }: &DatabaseHost| {
            let password = String::from_utf8_lossy(config.get_password().unwrap_or_default());
            let (user, dbname) = (config.get_user().unwrap(), config.get_dbname().unwrap_or(""));
            format!("{user}:{password}@{name}:{port}/{dbname}")
        };
        target.hosts.iter().map(describe).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_url_is_read_as_libpq_reads_it_and_variables_fill_its_gaps() {
        let all = "PGUSER=u PGPASSWORD=p PGHOST=h PGPORT=7 PGDATABASE=d";
        for (url, variables, expected) in [
            ("", all, "u:p@h:7/d"),
            ("me:pw@db:1/golf", all, "me:pw@db:1/golf"),
            ("me@a,[::1]:2/golf", "", "me:@a:5432/golf me:@::1:2/golf"),
            ("me@/golf?host=a,b&port=3", "", "me:@a:3/golf me:@b:3/golf"),
            ("me@%2Frun%2Fpg/my%20golf", "", "me:@/run/pg:5432/my golf"),
            ("me:wh?a/t'%5C%40@db/golf", "", "me:wh?a/t'\\@@db:5432/golf"),
            ("db/golf?user=me@example.com", "", "me@example.com:@db:5432/golf"),
            ("me@?hostaddr=10.0.0.1", "", "me:@10.0.0.1:5432/"),
        ] {
            assert_eq!(hosts(url, variables), expected, "{url}");
        }
    }

    #[test]
    fn each_host_gets_its_own_password_from_the_password_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines =
            "\u{feff}a:5432:golf:me:o\\:ne\r\n\r\n# b:*:*:*:no\r\nb:*:*:you:no\r\n*:*:*:me:two\r\n";
        std::fs::write(&file, lines).unwrap();
        let found = hosts("me@a,b/golf", &format!("PGPASSFILE={}", file.path().display()));
        assert_eq!(found, "me:o:ne@a:5432/golf me:two@b:5432/golf");
    }

    #[test]
    fn tls_that_is_asked_for_in_any_way_is_required_and_verified() {
        for (query, variables) in [
            ("sslmode=require", ""),
            ("sslmode=verify-full", "PGSSLMODE=disable"),
            ("ssl=true", ""),
            ("requiressl=1", "PGSSLMODE=disable"),
            ("sslrootcert=system", ""),
            ("", "PGSSLMODE=verify-full"),
            ("sslmode=", "PGSSLMODE=require"),
            ("", "PGREQUIRESSL=1"),
            ("", "PGSSLROOTCERT=root.pem"),
        ] {
            let mut given = parameters(&format!("me:what?@db/golf?{query}"), variables).unwrap();
            let found = verification(&mut given).unwrap();
            assert_eq!(found, (&[SslMode::Require][..], Verification::Full), "{query}{variables}");
        }
    }

    #[test]
    fn a_parameter_is_honoured_or_refused_under_the_name_that_it_was_given() {
        let pasted = "me@db/golf?gssencmode=disable&keepalives_count=4&client_encoding=utf8\
                      &target_session_attrs=primary&application_name=mine&connect_timeout=7";
        let target = Target::new(parameters(pasted, "").unwrap()).unwrap();
        let config = &target.hosts[0].config;
        assert_eq!(config.get_application_name(), Some("mine"));
        assert_eq!((config.get_keepalives_retries(), target.timeout.as_secs()), (Some(4), 7));
        for (query, variables, name) in [
            ("gssencmode=require", "", "gssencmode"),
            ("target_session_attrs=standby", "", "target_session_attrs"),
            ("sslpassword=hush", "", "sslpassword"),
            ("sslmod=require", "", "sslmod"),
            ("connect_timeout=soon", "", "connect_timeout"),
            ("port=1,2", "", "port"),
            ("", "PGSSLCRL=list.pem", "PGSSLCRL"),
            ("", "PGSERVICE=golf", "PGSERVICE"),
            ("", "PGSSLMODE=maybe", "PGSSLMODE"),
        ] {
            let given = parameters(&format!("me@db/golf?{query}"), variables);
            let said = given.and_then(Target::new).err().unwrap().0;
            assert!(said.contains(name) && !said.contains("hush"), "{said}");
        }
    }
}
