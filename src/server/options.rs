//! How to run a server.

use std::path::PathBuf;

use opentelemetry_sdk::trace::SdkTracer;

use super::forwarded::TrustedProxies;
use super::tls::Identity;
use crate::host::Config;

/// The defaults make a private one: in memory, on a free loopback port.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub listen: String,
    pub store: String,
    pub config: Config,
    pub tls: Option<Identity>,
    pub allow_hosts: Vec<String>,
    pub allow_origins: Vec<String>,
    pub web: Option<PathBuf>,
    pub trusted_proxies: TrustedProxies,
    pub tracer: Option<SdkTracer>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            listen: "127.0.0.1:0".into(),
            store: "memory".into(),
            config: Config::default(),
            tls: None,
            allow_hosts: Vec::new(),
            allow_origins: Vec::new(),
            web: None,
            trusted_proxies: TrustedProxies::default(),
            tracer: None,
        }
    }
}
