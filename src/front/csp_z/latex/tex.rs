//! The little of TeX that finding Z needs: groups, commands, conditionals and macros.

/// Splits `{inside}rest`.
pub fn group(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('{')?;
    let (mut depth, mut escaped) = (1, false);
    let end = inside.find(|c| {
        if !escaped {
            depth += i32::from(c == '{') - i32::from(c == '}');
        }
        escaped = c == '\\' && !escaped;
        depth == 0
    })?;
    Some((&inside[..end], &inside[end + 1..]))
}

/// Splits `\name` from the rest, and gives the name without its backslash.
pub fn command(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('\\')?;
    Some(text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len())))
}

/// Splits `[inside]rest`.
fn option(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('[')?.split_once(']')
}

/// Splits one argument from the rest: a group, a command or a character.
fn argument(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let length = match command(text) {
        _ if text.starts_with('{') => return group(text),
        Some((name, _)) => 1 + name.len(),
        None => text.chars().next()?.len_utf8(),
    };
    Some(text.split_at(length))
}

/// What follows the `\else` or the `\fi` of an `\iffalse`, whose text starts here.
pub fn after_false(mut text: &str) -> &str {
    let mut depth = 0;
    while let Some((name, rest)) = text.find('\\').and_then(|at| command(&text[at..])) {
        match name {
            "fi" | "else" if depth == 0 => return rest,
            "fi" => depth -= 1,
            "iff" | "ifthenelse" => {}
            _ => depth += usize::from(name.starts_with("if")),
        }
        text = rest;
    }
    ""
}

#[derive(Clone, Debug, Default)]
pub struct Macro {
    parameters: usize,
    /// What the first parameter is, unless it is given in brackets.
    default: Option<String>,
    body: String,
}

impl Macro {
    /// Reads what follows `\newcommand` or `\def`: the name, the macro, and the rest of the text.
    pub fn defined(text: &str) -> Option<(&str, Macro, &str)> {
        let (name, mut rest) = argument(text.trim_start_matches('*'))?;
        let (mut parameters, mut default) = (0, None);
        if let Some((count, later)) = option(rest.trim_start()) {
            (parameters, rest) = (count.trim().parse::<u8>().ok()?.into(), later);
        }
        if let Some((text, later)) = option(rest) {
            (default, rest) = (Some(text.to_owned()), later);
        }
        while let Some(later) = rest.strip_prefix(&format!("#{}", parameters + 1)) {
            (parameters, rest) = (parameters + 1, later);
        }
        let (body, rest) = argument(rest)?;
        Some((name.trim(), Macro { parameters, default, body: body.to_owned() }, rest))
    }

    /// Takes the arguments from the text after a use, and gives the pieces of the expansion and the rest.
    pub fn expand<'m, 't: 'm>(&'m self, mut rest: &'t str) -> Option<(Vec<&'m str>, &'t str)> {
        let mut arguments = Vec::new();
        for index in 0..self.parameters {
            let given;
            (given, rest) = match self.default.as_deref().filter(|_| index == 0) {
                Some(default) => option(rest).map_or((default, rest), |(given, rest)| (given, rest)),
                None => argument(rest)?,
            };
            arguments.push(given);
        }
        let mut parts = self.body.split_inclusive('#');
        let mut pieces = Vec::from_iter(parts.next());
        for part in parts {
            let number = part.get(..1).and_then(|digit| digit.parse::<usize>().ok());
            match number.and_then(|number| arguments.get(number.checked_sub(1)?)) {
                Some(given) => {
                    let before = pieces.pop().unwrap_or_default();
                    pieces.extend([&before[..before.len() - 1], "{", given, "}", &part[1..]]);
                }
                None => pieces.push(part),
            }
        }
        Some((pieces, rest))
    }
}
