//! Logins in `.netrc`, which Terraform sends when it downloads an archive.

use super::address::Host;
use super::token::Token;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Login {
    pub user: String,
    pub password: Token,
}

/// The first entry for `host`. The `default` entry is passed over: it would go to any host that a registry names.
pub(super) fn login_for(netrc: &str, host: &Host) -> Option<Login> {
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
            "machine" => found = words.next().and_then(Host::parse).as_ref() == Some(host),
            "login" | "password" | "account" => match (keyword, words.next()?) {
                ("login", value) if found => user = value,
                ("password", value) if found => password = value,
                _ => {}
            },
            _ => {}
        }
    }
    Some(Login { user: user.into(), password: Token::new(password)? })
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
        let login = |host| login_for(netrc, &Host::parse(host).unwrap());
        let entry = |user: &str, password| Some(Login { user: user.into(), password: Token::new(password)? });
        assert_eq!(login("a.test"), entry("ann", "machine"));
        assert_eq!(login("b.test:8443"), entry("bob", "p#1"));
        assert_eq!([login("b.test"), login("c.test"), login("d.test")], [None, None, None]);
    }
}
