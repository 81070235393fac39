//! Reading `--bots`.

use crate::arena::Entrant;

pub(super) fn parse(lists: &[String]) -> anyhow::Result<Vec<Entrant>> {
    let entrant = |name: &str| Ok(Entrant { name: name.into(), built_in: Some(name.parse()?) });
    lists.iter().flat_map(|list| split(list)).map(entrant).collect()
}

/// Splits at commas, apart from those that a command has in quotes or after a backslash.
fn split(list: &str) -> Vec<&str> {
    let (mut quote, mut escaped) = (None, false);
    let separates = |c: char| {
        match c {
            _ if escaped => escaped = false,
            '\\' if quote != Some('\'') => escaped = true,
            _ if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            ',' => return quote.is_none(),
            _ => {}
        }
        false
    };
    list.split(separates).map(str::trim).filter(|name| !name.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_quoted_comma_stays_in_its_command() {
        assert_eq!(split("greedy, random,"), ["greedy", "random"]);
        assert_eq!(split("cmd:a -x '1,\"2',greedy"), ["cmd:a -x '1,\"2'", "greedy"]);
        assert_eq!(split(r#"cmd:"a 1,2",cmd:b 3\,4"#), [r#"cmd:"a 1,2""#, r"cmd:b 3\,4"]);
    }
}
