//! Which proxy serves an address, by the variables that Python's `urllib` reads, and `all_proxy`.

use reqwest::{NoProxy, Proxy, Url};

/// The choice for every HTTP client.
pub(super) fn from_variables() -> Proxy {
    // The client's own matching adds address ranges, such as `10.0.0.0/8`.
    let ranges = variable("no").and_then(|list| NoProxy::from_string(&list));
    Proxy::custom(for_address).no_proxy(ranges)
}

pub(super) fn for_address(url: &Url) -> Option<Url> {
    if variable("no").is_some_and(|list| is_exempt(url, &list)) {
        return None;
    }
    let parse = |text: String| match text.contains("://") {
        true => Url::parse(&text).ok(),
        false => Url::parse(&format!("http://{text}")).ok(),
    };
    // This one is often a SOCKS proxy that was set for other programs.
    let for_all = || {
        let is_http = |proxy: &Url| {
            [proxy, url]
                .iter()
                .all(|it| it.scheme().starts_with("http"))
        };
        variable("all").and_then(parse).filter(is_http)
    };
    variable(url.scheme()).map_or_else(for_all, parse)
}

/// The name in small letters wins, even if it is empty.
fn variable(start: &str) -> Option<String> {
    let name = format!("{start}_proxy");
    let value = std::env::var(&name).or_else(|_| std::env::var(name.to_uppercase()));
    value.ok().filter(|value| !value.is_empty())
}

/// An entry is `*`, or a host or domain with or without a port.
fn is_exempt(url: &Url, list: &str) -> bool {
    let host = url.host_str().unwrap_or_default();
    let port = url.port_or_known_default().unwrap_or_default();
    let spellings = [format!(".{host}"), format!(".{host}:{port}")];
    list.split(',').map(str::trim).any(|entry| {
        let end = format!(".{}", entry.trim_start_matches('.').to_lowercase());
        entry == "*" || spellings.iter().any(|it| it.ends_with(&end))
    })
}
