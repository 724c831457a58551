//! Listings and credentials of the three clouds, against servers on loopback.

use super::server::{Request, Server, answer};
use crate::support::{Run, Sandbox, contract};

const ROWS: &str = "n\n1\n-1\n";
const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "hush")];

/// With no variables but these, so that the machine's own credentials and proxies play no part.
fn validate_in(sandbox: &Sandbox, input: &str, variables: &[(&str, &str)]) -> Run {
    sandbox.write("c.yaml", contract("1.0.0", "", &["name: n, type: int64, minimum: 0"]));
    let mut command = sandbox.command(&["validate", "c.yaml", input, "--format", "json"]);
    Run::of(command.env_clear().env("HOME", sandbox.path("home")).envs(variables.iter().copied())).never_says("hush")
}

fn on_s3(server: &Server, input: &str) -> Run {
    validate_in(&Sandbox::new(), input, &[KEYS[0], KEYS[1], ("AWS_ENDPOINT_URL", &server.url)])
}

fn one_file() -> Server {
    Server::start(|request| request.serve(ROWS, "a"))
}

fn all_have(server: &Server, text: &str) -> bool {
    let requests = server.requests();
    !requests.is_empty() && requests.iter().all(|request| request.head.contains(text))
}

fn parameter(request: &Request, name: &str) -> Option<String> {
    let query = request.head.split(' ').nth(1)?.split_once('?')?.1;
    let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    Some(value.replace("%2f", "/"))
}

/// A bucket `b` of these keys and sizes, listed two to a page. `next` is what a page says of the one after it.
fn bucket(objects: &'static [(&str, usize)], next: fn(usize) -> String) -> Server {
    Server::start(move |request| {
        let Some(prefix) = parameter(request, "prefix") else {
            let is_there = objects.iter().any(|(key, size)| *size > 0 && request.head.contains(&format!(" /b/{key} ")));
            return if is_there { request.serve(ROWS, "a") } else { answer("404 Not Found", "", "") };
        };
        let start = parameter(request, "continuation-token").map_or(0, |token| token.parse().unwrap());
        let rest: Vec<_> = objects.iter().filter(|(key, _)| key.starts_with(&prefix)).skip(start).collect();
        let entry = |(key, size): &&(&str, usize)| {
            let time = "<LastModified>2026-03-01T00:00:00Z</LastModified>";
            format!("<Contents><Key>{key}</Key><Size>{size}</Size>{time}</Contents>")
        };
        let entries: String = rest.iter().take(2).map(entry).collect();
        let end =
            if rest.len() > 2 { format!("<IsTruncated>true</IsTruncated>{}", next(start + 2)) } else { "".into() };
        answer("200 OK", "", &format!("<ListBucketResult>{entries}{end}</ListBucketResult>"))
    })
}

fn token(start: usize) -> String {
    format!("<NextContinuationToken>{start}</NextContinuationToken>")
}

#[test]
fn a_listing_that_is_cut_short_or_endless_is_refused() {
    const FILES: &[(&str, usize)] = &[("t/a.csv", 7), ("t/b.csv", 7), ("t/c.csv", 7)];
    assert_eq!(on_s3(&bucket(FILES, token), "s3://b/t").exits(1).json()["rows"], 6);
    on_s3(&bucket(FILES, |_| String::new()), "s3://b/t").exits(2).says("cut its listing short");
    on_s3(&bucket(FILES, |_| token(0)), "s3://b/t").exits(2).says("circle");
}

#[test]
fn folder_markers_and_empty_parts_are_no_data() {
    const FILES: &[(&str, usize)] =
        &[("t/", 0), ("t/2026.03.01/", 0), ("t/a.csv/", 0), ("t/a.csv/part-0.csv", 0), ("t/a.csv/part-1.csv", 7)];
    let server = bucket(FILES, token);
    for url in ["s3://b/t", "s3://b/t/a.csv", "s3://b/t/*.csv"] {
        assert_eq!(on_s3(&server, url).exits(1).says("part-0.csv is empty").json()["rows"], 2);
    }
}

#[test]
fn a_table_is_recognised_on_any_page_of_its_log() {
    const FILES: &[(&str, usize)] = &[
        ("h/.hoodie/hoodie.properties", 7),
        ("h/a.parquet", 7),
        ("i/data/a.parquet", 7),
        ("i/metadata/0-m0.avro", 7),
        ("i/metadata/1-m0.avro", 7),
        ("i/metadata/v1.metadata.json", 7),
    ];
    let server = bucket(FILES, token);
    for (key, kind) in [("i/data", "Iceberg"), ("i/data/a.parquet", "Iceberg"), ("h", "Hudi"), ("h/*.parquet", "Hudi")]
    {
        on_s3(&server, &format!("s3://b/{key}")).exits(2).says(&format!("{kind} table"));
    }
}

#[test]
fn a_profile_gives_keys_region_and_endpoint() {
    let (sandbox, server) = (Sandbox::new(), one_file());
    sandbox.write("home/.aws/config", format!("[profile work]\nregion = eu-north-1\nendpoint_url = {}\n", server.url));
    sandbox.write("home/.aws/credentials", "[work]\naws_access_key_id = mine\naws_secret_access_key = hush\n");
    validate_in(&sandbox, "s3://b/t.csv", &[("AWS_PROFILE", "work")]).exits(1);
    assert!(all_have(&server, "credential=mine/") && all_have(&server, "/eu-north-1/"));
}

#[cfg(unix)]
#[test]
fn a_credential_process_is_run_and_its_failure_is_shown() {
    let (sandbox, server) = (Sandbox::new(), one_file());
    sandbox.write("home/.aws/config", "[default]\ncredential_process = /bin/sh keys.sh\n");
    sandbox.write("keys.sh", r#"echo '{"Version": 1, "AccessKeyId": "made", "SecretAccessKey": "hush"}'"#);
    let run = || validate_in(&sandbox, "s3://b/t.csv", &[("AWS_ENDPOINT_URL", &server.url)]);
    run().exits(1);
    sandbox.write("keys.sh", "echo the vault is locked >&2; exit 3");
    run().exits(2).says("profile `default`").says("the vault is locked");
    assert!(all_have(&server, "credential=made/"));
}

#[test]
fn single_sign_on_trades_its_cached_token_for_keys() {
    let keys = r#"{"roleCredentials": {"accessKeyId": "signed-on", "secretAccessKey": "hush", "sessionToken": "hush",
        "expiration": 32503680000000}}"#;
    let (sandbox, server, portal) = (Sandbox::new(), one_file(), Server::start(|_| answer("200 OK", "", keys)));
    let config = "[default]\nsso_session = work\nsso_account_id = 1\nsso_role_name = reader\n\
        [sso-session work]\nsso_region = eu-north-1\nsso_start_url = https://example.invalid/start\n";
    sandbox.write("home/.aws/config", config);
    let variables = [("AWS_ENDPOINT_URL", server.url.as_str()), ("AWS_ENDPOINT_URL_SSO", &portal.url)];
    validate_in(&sandbox, "s3://b/t.csv", &variables).exits(2).says("aws sso login");
    // The file's name is the SHA-1 of the session's.
    let cached = r#"{"accessToken": "hush", "expiresAt": "2999-01-01T00:00:00Z"}"#;
    sandbox.write("home/.aws/sso/cache/e274eeff768c6396088ec6eb091f4bf4d47ab1e0.json", cached);
    validate_in(&sandbox, "s3://b/t.csv", &variables).exits(1);
    assert!(all_have(&portal, "role_name=reader") && all_have(&server, "credential=signed-on/"));
}

#[test]
fn a_role_is_assumed_with_the_keys_of_its_source() {
    let keys = "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ASSUMED0000000000000</AccessKeyId>\
        <SecretAccessKey>hush</SecretAccessKey><SessionToken>hush</SessionToken>\
        <Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>";
    let (sandbox, server, sts) = (Sandbox::new(), one_file(), Server::start(|_| answer("200 OK", "", keys)));
    let role = "[default]\nregion = eu-north-1\nrole_arn = arn:aws:iam::123456789012:role/r\nsource_profile = own\n";
    sandbox.write("home/.aws/config", role);
    sandbox.write("home/.aws/credentials", "[own]\naws_access_key_id = mine\naws_secret_access_key = hush\n");
    let variables = [("AWS_ENDPOINT_URL", server.url.as_str()), ("AWS_ENDPOINT_URL_STS", &sts.url)];
    validate_in(&sandbox, "s3://b/t.csv", &variables).exits(1);
    assert!(all_have(&sts, "action=assumerole") && all_have(&sts, "credential=mine/"));
    assert!(all_have(&server, "credential=assumed"));
}

#[test]
fn a_role_whose_source_is_missing_is_named() {
    let (sandbox, server) = (Sandbox::new(), one_file());
    let role = "[default]\nregion = eu-north-1\nrole_arn = arn:aws:iam::123456789012:role/r\nsource_profile = gone\n";
    sandbox.write("home/.aws/config", role);
    validate_in(&sandbox, "s3://b/t.csv", &[("AWS_ENDPOINT_URL", &server.url)]).exits(2).says("'gone'");
    assert!(server.requests().is_empty());
}

#[test]
fn google_cloud_storage_is_read_with_a_token_or_with_none() {
    let (signed, unsigned) = (one_file(), one_file());
    let variables = [("STORAGE_EMULATOR_HOST", signed.url.as_str()), ("GOOGLE_OAUTH_ACCESS_TOKEN", "hush")];
    validate_in(&Sandbox::new(), "gs://b/t.csv", &variables).exits(1).says("gs://b/t.csv");
    validate_in(&Sandbox::new(), "gs://b/t.csv", &[("STORAGE_EMULATOR_HOST", &unsigned.url)]).exits(1);
    assert!(all_have(&signed, "authorization: bearer hush"));
    assert!(unsigned.requests().iter().all(|request| !request.head.contains("authorization")));
}

#[test]
fn azure_is_read_with_a_signature_or_with_none() {
    let (signed, unsigned, metadata) = (one_file(), one_file(), Server::start(|_| String::new()));
    let connection = format!("AccountName=shop;BlobEndpoint={};SharedAccessSignature=sv=1&sig=hush", signed.url);
    for url in ["az://b/t.csv", "abfss://b@shop.dfs.core.windows.net/t.csv"] {
        validate_in(&Sandbox::new(), url, &[("AZURE_STORAGE_CONNECTION_STRING", &connection)]).exits(1).says(url);
    }
    assert!(all_have(&signed, "sig=hush"));
    let variables = [
        ("AZURE_STORAGE_ACCOUNT", "shop"),
        ("AZURE_STORAGE_SERVICE_ENDPOINT", &unsigned.url),
        ("IDENTITY_ENDPOINT", &metadata.url),
    ];
    validate_in(&Sandbox::new(), "az://b/t.csv", &variables).exits(1);
    assert!(metadata.requests().is_empty());
    assert!(unsigned.requests().iter().all(|request| !request.head.contains("authorization")));
    validate_in(&Sandbox::new(), "az://b/t.csv", &[]).exits(2).says("AZURE_STORAGE_ACCOUNT");
    validate_in(&Sandbox::new(), "az://b/t.csv?sv=1&sig=hush", &[]).exits(2).says("AZURE_STORAGE_SAS_TOKEN");
}

#[test]
fn a_file_that_grows_after_it_was_read_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.0.0", "", &["name: n, type: int64, minimum: 0"])).write("a.csv", "n\n1\n");
    let first = sandbox.path("a.csv");
    // The first request only finds the second file. The later ones read it, which cvc does after the first file.
    let second = Server::start(move |request| {
        if request.number > 0 {
            std::fs::write(&first, ROWS).unwrap();
        }
        request.serve("n\n2\n", "a")
    });
    let run = sandbox.cvc(&["validate", "c.yaml", "a.csv", &format!("{}/b.csv", second.url), "--threads", "1"]);
    run.exits(2).says("a.csv: cannot read: it changed").says("run again");
}
