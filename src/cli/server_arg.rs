//! The flags that name a server.

use std::time::Duration;

use crate::client::{Client, RetryPolicy};

const DEFAULT_ADDRESS: &str = "127.0.0.1:50051";

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct ServerArg {
    /// The server, as host:port or a URL [default where one is needed: $BACKNINE_SERVER, or else
    /// 127.0.0.1:50051]
    #[arg(long, value_name = "ADDR")]
    pub server: Option<String>,
    /// An API key, if the server asks for one
    #[arg(long, env = "BACKNINE_KEY", hide_env_values = true)]
    pub key: Option<String>,
    /// How long to keep trying a server that was reached and then lost
    #[arg(long = "patience", value_name = "TIME", default_value = "60s")]
    #[arg(value_parser = humantime::parse_duration)]
    retry_timeout: Duration,
}

impl ServerArg {
    pub fn address(&self) -> String {
        let from_env = || std::env::var("BACKNINE_SERVER").ok().filter(|it| !it.is_empty());
        self.server.clone().or_else(from_env).unwrap_or_else(|| DEFAULT_ADDRESS.into())
    }

    /// A client that sends the key.
    pub async fn connect(&self) -> anyhow::Result<Client> {
        Client::connect(&self.address(), self.key.as_deref(), self.retry_policy()).await
    }

    pub fn retry_policy(&self) -> RetryPolicy {
        let on_outage = |timeout| {
            let timeout = humantime::format_duration(timeout);
            eprintln!("note: lost the server; trying again for {timeout}");
        };
        RetryPolicy { timeout: self.retry_timeout, on_outage }
    }
}
