//! Signs that a column holds personal data. A false alarm costs one edit, so they lean towards alarm.

use std::sync::LazyLock;

use regex::Regex;

use crate::contract::{StringFormat, Type};
use crate::diagnostics::text::words;

/// Personal wherever they stand in a name.
const WORDS: &str = "email mail phone telephone tel mobile msisdn fax ssn nino passport iban pan cvv dob birth birthday \
    birthdate born surname forename firstname lastname fullname middlename nickname username login password passwd \
    address addr street zip zipcode postcode postal ip latitude longitude lat lon lng salary wage income gender sex \
    ethnicity race religion nationality diagnosis imei age";

/// Personal when two stand together.
const PAIRS: &str = "creditcard cardnumber cardno accountnumber bankaccount taxid nationalid socialsecurity \
    driverslicense driverlicense licenseplate postcode maritalstatus";

/// Before `name`, or alone as the name of a string.
const PEOPLE: &str = "first last full given family middle maiden display legal user customer client person contact \
    employee patient member owner manager author driver buyer seller recipient sender student agent assignee guest \
    holder cardholder doctor teacher rep salesperson reviewer approver";

pub fn is_named_so(name: &str, ty: Type) -> bool {
    let words = words(name);
    let among = |word: &str, list: &str| list.split(' ').any(|known| known == word);
    let bare = |word: &str| word.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let names_a_person = match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["name"] | [_, "by"] => true,
        [only] => among(only, PEOPLE),
        [.., whose, "name"] => among(whose, PEOPLE),
        _ => false,
    };
    // `email_verified` says nothing about who.
    ty != Type::Boolean
        && (words
            .iter()
            .any(|word| among(&bare(word), WORDS) || among(word.trim_end_matches('s'), WORDS) || among(word, PAIRS))
            || words.windows(2).any(|pair| among(&pair.concat(), PAIRS))
            || names_a_person && matches!(ty, Type::String | Type::Binary | Type::Any))
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the built-in patterns are valid")
}

/// Anywhere in the text: one address in a column of notes makes the column personal.
pub fn has_email(text: &str) -> bool {
    static EMAIL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^\s@]@[^\s@.]+\.[^\s@]*[A-Za-z]"));
    text.contains('@') && EMAIL.is_match(text)
}

/// An address, a phone number, an identity number, an IP address, an IBAN or a card number.
pub fn looks_personal(text: &str) -> bool {
    static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
        let phone = r"\+[0-9][0-9 ().-]{6,18}[0-9]|(1[ .-])?(\([0-9]{3}\) ?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}|0[0-9]{1,4}( [0-9]{2,6}){1,4}";
        pattern(&format!(r"^({phone}|[0-9]{{3}}-[0-9]{{2}}-[0-9]{{4}}|[A-Z]{{2}}[0-9]{{2}}( ?[0-9A-Z]){{11,30}})$"))
    });
    has_email(text)
        || SHAPES.is_match(text)
        || is_card_number(text)
        || text.len() > 6 && (StringFormat::Ipv4.matches(text) || StringFormat::Ipv6.matches(text))
}

/// Of a card's length, and with its check digit.
pub fn is_card_number(text: &str) -> bool {
    let digits: Option<Vec<u32>> =
        text.chars().filter(|c| !matches!(c, ' ' | '-')).take(20).map(|c| c.to_digit(10)).collect();
    digits.filter(|digits| (13..=19).contains(&digits.len())).is_some_and(|digits| {
        let weigh = |(place, digit): (usize, &u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
        digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
    })
}

/// Two or three capitalised words. It may as well be a city, so it only keeps a value out of the contract.
pub fn could_be_a_name(text: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\p{Lu}[\p{L}'.-]*\p{Ll},?( \p{Lu}[\p{L}'.-]*){1,2}$"));
    NAME.is_match(text)
}
