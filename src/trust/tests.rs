use std::time::Duration;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::*;

fn params(common_name: &str, names: &[&str], is_ca: bool) -> CertificateParams {
    let names: Vec<String> = names.iter().map(|&name| name.into()).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_after = rcgen::date_time_ymd(2100, 1, 1);
    params.is_ca =
        if is_ca { IsCa::Ca(BasicConstraints::Unconstrained) } else { IsCa::ExplicitNoCa };
    params
}

#[test]
fn a_certificate_needs_a_trusted_issuer_its_dates_and_the_hosts_name() {
    let key = || KeyPair::generate().unwrap();
    let root = CertifiedIssuer::self_signed(params("root", &[], true), key()).unwrap();
    let issue = |name, names| params(name, names, false).signed_by(&key(), &root).unwrap();
    let [own, lookalike] = [(); 2].map(|()| params("db", &[], true).self_signed(&key()).unwrap());
    let roots = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&roots, root.pem() + &own.pem()).unwrap();

    let (today, later) =
        (UnixTime::now(), UnixTime::since_unix_epoch(Duration::from_secs(1 << 33)));
    for (case, certificate, now, by_issuer, in_full) in [
        ("ordinary", &issue("other", &["db"]), today, true, true),
        ("only a Common Name", &issue("DB", &[]), today, true, true),
        ("another Common Name", &issue("project:instance", &[]), today, true, false),
        ("a Common Name beside other names", &issue("db", &["other"]), today, true, false),
        ("self-signed", &own, today, true, true),
        ("self-signed and expired", &own, later, false, false),
        ("self-signed by a stranger", &lookalike, today, false, false),
    ] {
        let takes = |verification| {
            let verifier = Verifier::new(verification, Some(roots.path())).unwrap();
            let host = ServerName::try_from("db").unwrap();
            verifier.verify_server_cert(certificate.der(), &[], &host, &[], now).is_ok()
        };
        let found = [Verification::None, Verification::Issuer, Verification::Full].map(takes);
        assert_eq!(found, [true, by_issuer, in_full], "{case}");
    }
}
