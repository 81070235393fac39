//! The address of a caller that comes through a proxy.

use std::net::{IpAddr, SocketAddr};

use http::HeaderMap;
use ipnet::IpNet;

/// The proxies whose `X-Forwarded-For` is believed.
#[derive(Clone, Debug, Default)]
pub(crate) struct TrustedProxies(pub Vec<IpNet>);

impl TrustedProxies {
    /// Reads `10.0.0.0/8`, or one address.
    pub fn parse(text: &str) -> Result<IpNet, &'static str> {
        let one = || text.trim().parse::<IpAddr>().map(|address| address.to_canonical().into());
        text.trim().parse().or_else(|_| one()).map_err(|_| "write 10.0.0.7, 10.0.0.0/8 or fd00::/8")
    }

    /// Each proxy adds its own peer to the end of the list. So the caller is the last address that
    /// is no trusted proxy, and all before that is only the caller's word.
    pub(super) fn caller(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let is_trusted = |address: IpAddr| self.0.iter().any(|net| net.contains(&address));
        let mut caller = peer.to_canonical();
        if !is_trusted(caller) {
            return caller;
        }
        let lines = headers.get_all("x-forwarded-for").into_iter().rev();
        let hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
        for hop in hops.map_while(address) {
            caller = hop.to_canonical();
            if !is_trusted(caller) {
                break;
            }
        }
        caller
    }
}

/// Some proxies add the port.
fn address(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|socket| socket.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caller_is_the_last_address_that_is_no_trusted_proxy() {
        let proxies = ["10.0.0.0/8", "::1"].map(|text| TrustedProxies::parse(text).unwrap());
        let cases: [(_, &[&str], _); 8] = [
            ("192.0.2.1", &["192.0.2.2"], "192.0.2.1"),
            ("10.0.0.1", &[], "10.0.0.1"),
            ("::ffff:10.0.0.1", &["192.0.2.2"], "192.0.2.2"),
            ("::1", &["192.0.2.9, 192.0.2.2,10.0.0.2"], "192.0.2.2"),
            ("10.0.0.1", &["192.0.2.9", "192.0.2.2:4711"], "192.0.2.2"),
            ("10.0.0.1", &["forgé, [2001:db8::1]:4711"], "2001:db8::1"),
            ("10.0.0.1", &["192.0.2.9, unknown"], "10.0.0.1"),
            ("10.0.0.1", &["10.0.0.3, 10.0.0.2"], "10.0.0.3"),
        ];
        for (peer, lines, expected) in cases {
            let name = http::HeaderName::from_static("x-forwarded-for");
            let value = |line: &str| http::HeaderValue::from_bytes(line.as_bytes()).unwrap();
            let headers = lines.iter().map(|line| (name.clone(), value(line))).collect();
            let caller = TrustedProxies(proxies.into()).caller(peer.parse().unwrap(), &headers);
            assert_eq!(caller.to_string(), expected, "{peer} {lines:?}");
        }
    }
}
