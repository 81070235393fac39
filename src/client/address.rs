//! A server's address, read as the other languages' clients read it.

use anyhow::{Context, Result};
use http::uri::Authority;

/// `http://host:port` or `https://host:port`, from either of those with or without its port, or
/// from a bare `host` or `host:port`.
pub(super) fn server_url(address: &str) -> Result<String> {
    let text = address.trim().to_ascii_lowercase();
    let read = || {
        let (scheme, usual_port, rest) = match text.split_once("://") {
            None => ("http", 50051, &*text),
            Some(("http", rest)) => ("http", 80, rest),
            Some(("https", rest)) => ("https", 443, rest),
            Some(_) => return None,
        };
        let authority: Authority = rest.trim_end_matches('/').parse().ok()?;
        let host = Some(authority.host()).filter(|host| !host.is_empty())?;
        let port = match authority.as_str().strip_prefix(host)? {
            "" => usual_port,
            port => port.strip_prefix(':')?.parse::<std::num::NonZero<u16>>().ok()?.get(),
        };
        Some(format!("{scheme}://{host}:{port}"))
    };
    read().with_context(|| {
        format!("{address:?} is not a server's address; write http://HOST:PORT, https://HOST:PORT or HOST:PORT")
    })
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::Value;

    pub fn shared_cases(kind: &str) -> Vec<Value> {
        let text = std::fs::read_to_string("clients/connection-cases.json").unwrap();
        serde_json::from_str::<Value>(&text).unwrap()[kind].as_array().unwrap().clone()
    }

    #[test]
    fn an_address_is_read_as_the_shared_cases_say() {
        // Commands take certificates only from the environment, which changes no address.
        for case in shared_cases("addresses").iter().filter(|case| case["ca"] == false) {
            let url = super::server_url(case["server"].as_str().unwrap());
            assert_eq!(url.ok().as_deref(), case["url"].as_str(), "{case}");
        }
    }
}
