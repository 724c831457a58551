//! What `--remote` and `--driver` say: which database, through which driver, and what must never be printed.

use std::path::PathBuf;
use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use crate::diagnostics::error::{Error, Result};
use crate::interchange::sql::{Compiled, DUCKDB, Dialect, POSTGRES};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Product {
    Postgres,
    Duckdb,
    Sqlite,
    /// One of which cvc knows only what its driver says.
    Other,
}

impl Product {
    /// By the scheme of an address, or the name of a driver.
    pub fn named(name: &str) -> Product {
        match name.to_ascii_lowercase().as_str() {
            "postgresql" | "postgres" => Product::Postgres,
            "duckdb" => Product::Duckdb,
            "sqlite" | "sqlite3" => Product::Sqlite,
            _ => Product::Other,
        }
    }

    fn driver(self) -> Option<&'static str> {
        match self {
            Product::Postgres => Some("postgresql"),
            Product::Duckdb => Some("duckdb"),
            Product::Sqlite => Some("sqlite"),
            Product::Other => None,
        }
    }

    /// The SQL in which rules can run inside it.
    pub fn dialect(self) -> Option<Dialect> {
        match self {
            Product::Postgres => Some(POSTGRES),
            Product::Duckdb => Some(DUCKDB),
            Product::Sqlite | Product::Other => None,
        }
    }

    pub(super) fn relation(self, table: &str) -> Compiled {
        static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
            let part = r#"(\w[\w$]*(-\w+)*|"[^"\\]+"|`[^`\\]+`)"#;
            Regex::new(&format!(r"^{part}(\.{part})*$")).expect("the pattern is valid")
        });
        match self {
            Product::Postgres => POSTGRES.relation(table),
            Product::Duckdb | Product::Sqlite => DUCKDB.relation(table),
            // Its quotes are unknown, so the name goes as it was typed, provided that it can be nothing but a name.
            Product::Other if PLAIN.is_match(table) => Ok(table.into()),
            Product::Other => Err(format!("`{table}` is not a table's name")),
        }
    }
}

/// It is not `Debug`, since it may hold a password.
#[derive(Clone)]
pub struct Address {
    pub product: Product,
    /// For reports and errors, so it has no user, password or parameter.
    pub name: String,
    /// The name of an installed driver, or the path of its library or manifest.
    pub driver: String,
    /// For a database that is one file on this machine.
    pub file: Option<PathBuf>,
    remote: String,
}

impl Address {
    /// No error repeats `remote`, in which a mistake may have put a password anywhere.
    pub fn parse(remote: &str, driver: Option<&str>) -> Result<Self> {
        let is_scheme = |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let (scheme, rest) = remote.split_once(':').filter(|(word, _)| is_scheme(word)).unwrap_or(("", remote));
        let (product, rest) = match Product::named(scheme) {
            Product::Other if rest.starts_with("//") => (Product::Other, rest),
            Product::Other => (driver.map_or(Product::Other, Product::named), remote),
            known => (known, rest),
        };
        let url = rest.strip_prefix("//");
        let Some(driver) = driver.or(product.driver()).or(url.map(|_| scheme)).filter(|driver| !driver.is_empty())
        else {
            return Err(Error::usage("--remote is not the address of a database or of Spark").help(
                "write postgresql://USER@HOST/DATABASE, duckdb:FILE, sqlite:FILE or sc://HOST:PORT; or add --driver",
            ));
        };
        let (name, file) = match (product, url) {
            (Product::Duckdb | Product::Sqlite, _) => {
                let path = url.unwrap_or(rest);
                let shown = path.split('?').next().unwrap_or_default();
                (format!("{}:{shown}", product.driver().unwrap_or_default()), Some(path.into()))
            }
            (_, Some(url)) => (format!("{scheme}://{}", host_and_path(url)?), None),
            (_, None) => (driver.rsplit(std::path::is_separator).next().unwrap_or(driver).to_owned(), None),
        };
        Ok(Address { product, name, driver: driver.into(), file, remote: remote.into() })
    }

    /// The driver's options that open the database, for reading only where it has such an option.
    pub(super) fn options(&self) -> Vec<(&'static str, String)> {
        let path = self.file.iter().map(|file| file.to_string_lossy()).collect::<String>();
        match self.product {
            Product::Duckdb => vec![
                ("path", path),
                ("access_mode", "read_only".into()),
                ("autoinstall_known_extensions", "false".into()),
            ],
            Product::Sqlite => vec![("uri", format!("file:{}?mode=ro", utf8_percent_encode(&path, NON_ALPHANUMERIC)))],
            Product::Postgres | Product::Other => vec![("uri", self.remote.clone())],
        }
    }

    /// A driver's message without the passwords and tokens of this address, which it may quote.
    pub(super) fn without_secrets(&self, message: &str) -> String {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| {
            let after_user = r"^(?:\w+://)?[^:/@]*:(.+)@";
            let parameter = r"(?i:pass|pwd|token|secret|key|credential)[\w.]*\s*=\s*('[^']*'|[^&;\s]+)";
            Regex::new(&format!("{after_user}|{parameter}")).expect("the pattern is valid")
        });
        let mut message = message.replace(&self.remote, &self.name);
        for found in SECRET.captures_iter(&self.remote) {
            let secret = found.get(1).or(found.get(2)).map_or("", |secret| secret.as_str().trim_matches('\''));
            if !secret.is_empty() {
                message =
                    message.replace(secret, "***").replace(&*percent_decode_str(secret).decode_utf8_lossy(), "***");
            }
        }
        message
    }
}

/// `url` is what follows `://`.
fn host_and_path(url: &str) -> Result<&str> {
    let (user, rest) = url.rsplit_once('@').unwrap_or(("", url));
    // A driver would take the end of such a password for the host, and name it in its error.
    if user.contains(['@', '/', '?']) {
        return Err(Error::usage("in --remote it is not clear where the user and password end")
            .help("in a password or a parameter, write @ as %40, / as %2F and ? as %3F; or set PGPASSWORD"));
    }
    let shown = rest.split(['?', ';', '#']).next().unwrap_or_default().trim_end_matches('/');
    let hosts = shown.split('/').next().unwrap_or_default();
    let has_bad_port = |host: &str| {
        host.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']') && port.parse::<u16>().is_err())
    };
    // Without an `@`, a password stands where the port should.
    if hosts.split(',').any(has_bad_port) {
        return Err(Error::usage("the port in --remote is not a number").help("write USER:PASSWORD@HOST:PORT/DATABASE"));
    }
    Ok(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_its_product_driver_and_name() {
        for (remote, chosen, product, driver, name) in [
            (
                "postgres://me:hush@db:5432/shop?password=hush",
                None,
                Product::Postgres,
                "postgresql",
                "postgres://db:5432/shop",
            ),
            ("postgresql://[::1]/shop", None, Product::Postgres, "postgresql", "postgresql://[::1]/shop"),
            ("host=db password=hush", Some("postgresql"), Product::Postgres, "postgresql", "postgresql"),
            ("duckdb:///data/shop.duckdb", None, Product::Duckdb, "duckdb", "duckdb:/data/shop.duckdb"),
            ("shop.db", Some("sqlite"), Product::Sqlite, "sqlite", "sqlite:shop.db"),
            ("mysql://me:hush@db/shop", None, Product::Other, "mysql", "mysql://db/shop"),
            ("me:hush@account/shop", Some("/lib/snow.so"), Product::Other, "/lib/snow.so", "snow.so"),
        ] {
            let address = Address::parse(remote, chosen).unwrap();
            assert_eq!((address.product, address.driver.as_str(), address.name.as_str()), (product, driver, name));
            assert_eq!(address.without_secrets("bad: hush").contains("hush"), !remote.contains("hush"), "{remote}");
        }
    }

    #[test]
    fn a_password_is_hidden_in_both_of_its_spellings() {
        let address = Address::parse("postgresql://me:a%40b@db/shop", None).unwrap();
        assert_eq!(address.without_secrets("a%40b or a@b"), "*** or ***");
    }

    #[test]
    fn an_unknown_database_is_given_only_plain_names() {
        for name in ["sales.orders", "my-project.`a b`", "\"Sales\".t$1"] {
            assert_eq!(Product::Other.relation(name).as_deref(), Ok(name));
        }
        for name in ["t; DROP TABLE t", "t--", "(SELECT 1)", "\"a\\\" x\"", ""] {
            assert!(Product::Other.relation(name).is_err(), "{name}");
        }
    }
}
