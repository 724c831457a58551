//! The named formats of a string, each defined by a regular expression.

use std::sync::LazyLock;

use regex::Regex;

use crate::contract::diagnostics::{Invalid, choose};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StringFormat {
    Email,
    Uuid,
    Uri,
    Hostname,
    Ipv4,
    Ipv6,
    Date,
    Time,
    DateTime,
}

const FORMATS: [(&str, StringFormat); 9] = [
    ("email", StringFormat::Email),
    ("uuid", StringFormat::Uuid),
    ("uri", StringFormat::Uri),
    ("hostname", StringFormat::Hostname),
    ("ipv4", StringFormat::Ipv4),
    ("ipv6", StringFormat::Ipv6),
    ("date", StringFormat::Date),
    ("time", StringFormat::Time),
    ("date-time", StringFormat::DateTime),
];

impl StringFormat {
    pub fn parse(text: &str) -> Result<StringFormat, Invalid> {
        choose("string format", text, &FORMATS)
    }

    pub fn names() -> [&'static str; 9] {
        FORMATS.map(|(name, _)| name)
    }

    pub fn name(self) -> &'static str {
        FORMATS[self as usize].0
    }

    /// The format is this pattern together with [`Self::max_length`].
    pub fn regex(self) -> &'static Regex {
        fn compile(format: StringFormat) -> Regex {
            Regex::new(&format!("^(?:{})$", format.language())).expect("the built-in formats are valid patterns")
        }
        static COMPILED: [LazyLock<Regex>; 9] = [
            LazyLock::new(|| compile(StringFormat::Email)),
            LazyLock::new(|| compile(StringFormat::Uuid)),
            LazyLock::new(|| compile(StringFormat::Uri)),
            LazyLock::new(|| compile(StringFormat::Hostname)),
            LazyLock::new(|| compile(StringFormat::Ipv4)),
            LazyLock::new(|| compile(StringFormat::Ipv6)),
            LazyLock::new(|| compile(StringFormat::Date)),
            LazyLock::new(|| compile(StringFormat::Time)),
            LazyLock::new(|| compile(StringFormat::DateTime)),
        ];
        &COMPILED[self as usize]
    }

    pub fn max_length(self) -> Option<u64> {
        (self == StringFormat::Hostname).then_some(253)
    }

    pub fn matches(self, text: &str) -> bool {
        self.max_length().is_none_or(|longest| text.len() as u64 <= longest) && self.regex().is_match(text)
    }

    fn language(self) -> String {
        const HEX: &str = "[0-9A-Fa-f]";
        const OCTET: &str = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
        // Letters beyond ASCII are in real addresses (RFC 6531); spaces and controls are not.
        const WIDE: &str = "\u{a1}-\u{d7ff}";
        match self {
            StringFormat::Email => {
                let atom = format!("[0-9A-Za-z!#$%&'*+/=?^_`{{|}}~{WIDE}-]+");
                let label = format!("[0-9A-Za-z{WIDE}]+(?:-+[0-9A-Za-z{WIDE}]+)*");
                format!(r"{atom}(?:\.{atom})*@{label}(?:\.{label})+")
            }
            StringFormat::Uuid => format!("{HEX}{{8}}-{HEX}{{4}}-{HEX}{{4}}-{HEX}{{4}}-{HEX}{{12}}"),
            // The grammar of RFC 3986. Its `reg-name` already covers an IPv4 address.
            StringFormat::Uri => {
                let character = |also: &str| format!("(?:[0-9A-Za-z._~!$&'()*+,;={also}-]|%{HEX}{HEX})");
                let (in_host, in_user, in_segment) = (character(""), character(":"), character(":@"));
                let (in_path, in_query) = (character(":@/"), character(":@/?"));
                let future_address = format!(r"[vV]{HEX}+\.[0-9A-Za-z._~!$&'()*+,;=:-]+");
                let host = format!(r"\[(?:{}|{future_address})\]|{in_host}*", StringFormat::Ipv6.language());
                let with_authority = format!("//(?:{in_user}*@)?(?:{host})(?::[0-9]*)?(?:/{in_path}*)?");
                let path_alone = format!("/?(?:{in_segment}{in_path}*)?");
                let scheme = "[A-Za-z][0-9A-Za-z+.-]*";
                format!(r"{scheme}:(?:{with_authority}|{path_alone})(?:\?{in_query}*)?(?:#{in_query}*)?")
            }
            StringFormat::Hostname => {
                let label = "[0-9A-Za-z](?:[0-9A-Za-z-]{0,61}[0-9A-Za-z])?";
                format!(r"{label}(?:\.{label})*")
            }
            StringFormat::Ipv4 => format!(r"{OCTET}(?:\.{OCTET}){{3}}"),
            // The grammar of RFC 3986: `::` with up to `before` groups ahead of it.
            StringFormat::Ipv6 => {
                let group = format!("{HEX}{{1,4}}");
                let last_two = format!("(?:{group}:{group}|{})", StringFormat::Ipv4.language());
                let shortened = (0..8).map(|before| {
                    let head = if before == 0 {
                        String::new()
                    } else {
                        format!("(?:(?:{group}:){{0,{}}}{group})?", before - 1)
                    };
                    match before {
                        7 => format!("{head}::"),
                        6 => format!("{head}::{group}"),
                        _ => format!("{head}::(?:{group}:){{{}}}{last_two}", 5 - before),
                    }
                });
                format!("(?:{group}:){{6}}{last_two}|{}", shortened.collect::<Vec<_>>().join("|"))
            }
            StringFormat::Date => {
                let in_any_year =
                    "(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31";
                let by_four = "(?:0[48]|[2468][048]|[13579][26])";
                format!("[0-9]{{4}}-(?:{in_any_year})|(?:[0-9]{{2}}{by_four}|(?:{by_four}|00)00)-02-29")
            }
            // As in RFC 3339, the offset is required, and the second may be a leap second.
            StringFormat::Time => {
                let hour_and_minute = "(?:[01][0-9]|2[0-3]):[0-5][0-9]";
                format!(r"{hour_and_minute}:(?:[0-5][0-9]|60)(?:\.[0-9]+)?(?:[Zz]|[+-]{hour_and_minute})")
            }
            StringFormat::DateTime => {
                format!("(?:{})[Tt ]{}", StringFormat::Date.language(), StringFormat::Time.language())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_follows_rfc_3986() {
        let good = "https://u:p@a.example:8443/x%20y?q=/1#top urn:isbn:0451450523 mailto:a@b.example file:///etc/hosts \
            ldap://[2001:db8::7]/c=GB?one http://a.example: s3://bucket/key about:";
        let bad = "https://a.example:PORT/ https://a@b@c.example/ http://[::g]/ http://[::1 http://a.example/#a#b \
            http://a.example/%zz http://a.example/[x] //a.example/ /path 1http://a.example";
        good.split(' ').for_each(|uri| assert!(StringFormat::Uri.matches(uri), "{uri}"));
        bad.split(' ').for_each(|uri| assert!(!StringFormat::Uri.matches(uri), "{uri}"));
    }

    #[test]
    fn dates_agree_with_the_calendar() {
        for year in [0, 1600, 1900, 1996, 2000, 2004, 2023, 2024, 2100] {
            for (month, day) in (0..=13).flat_map(|month| (0..=32).map(move |day| (month, day))) {
                let (text, exists) = (
                    format!("{year:04}-{month:02}-{day:02}"),
                    chrono::NaiveDate::from_ymd_opt(year, month, day).is_some(),
                );
                assert_eq!(StringFormat::Date.matches(&text), exists, "{text}");
                assert_eq!(StringFormat::DateTime.matches(&format!("{text}T23:59:59.5+02:00")), exists, "{text}");
            }
        }
    }

    #[test]
    fn addresses_agree_with_the_standard_library() {
        let addresses = ":: ::1 1:: 1::2::3 1:2:3:4:5:6:7:8 1:2:3:4:5:6:7 1:2:3:4:5:6:7:: ::ffff:1.2.3.4 12345:: \
            1.2.3.4 1.2.3 01.2.3.4 255.255.255.255 256.1.1.1";
        for text in addresses.split(' ') {
            assert_eq!(StringFormat::Ipv4.matches(text), text.parse::<std::net::Ipv4Addr>().is_ok(), "{text}");
            assert_eq!(StringFormat::Ipv6.matches(text), text.parse::<std::net::Ipv6Addr>().is_ok(), "{text}");
        }
    }
}
