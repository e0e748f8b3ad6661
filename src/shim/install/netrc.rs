//! Logins in `.netrc`, which Terraform sends when it downloads an archive.

use super::address::Host;
use super::token::Login;

/// The first entry for `host`, or without one the `default` entry.
pub(super) fn login_for(netrc: &str, host: Option<&Host>) -> Option<Login> {
    let mut in_macro = false;
    let lines = netrc.lines().map(str::trim).filter(|line| {
        in_macro = !line.is_empty() && (in_macro || line.starts_with("macdef "));
        !in_macro && !line.starts_with('#')
    });
    let mut words = lines.flat_map(str::split_whitespace);
    let (mut found, mut user, mut password) = (false, "", "");
    while let Some(keyword) = words.next() {
        match keyword {
            "machine" | "default" if found => break,
            "machine" => found = words.next().and_then(Host::parse).is_some_and(|named| Some(&named) == host),
            "default" => found = host.is_none(),
            "login" | "password" | "account" => match (keyword, words.next()?) {
                ("login", value) if found => user = value,
                ("password", value) if found => password = value,
                _ => {}
            },
            _ => {}
        }
    }
    Login::new(user, password)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_gets_its_own_entry_and_no_other() {
        let netrc = "# machine a.test login x password x\r\n\
            machine A.test\r\n  login ann\r\n  password machine\r\n\
            macdef init\nmachine b.test login x password x\n\n\
            machine b.test:8443 password p#1 login bob\n\
            machine c.test login cy\n\
            default login any password any\n";
        let login = |host| login_for(netrc, Host::parse(host).as_ref());
        let entry = Login::new;
        assert_eq!(login_for(netrc, None), entry("any", "any"));
        assert_eq!(login("a.test"), entry("ann", "machine"));
        assert_eq!(login("b.test:8443"), entry("bob", "p#1"));
        assert_eq!([login("b.test"), login("c.test"), login("d.test")], [None, None, None]);
    }
}
