//! Markdown files that start with YAML between two lines of `---`.

pub fn plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A file as editors save it, with plain line ends and nothing before its first word.
pub fn clean(markdown: &str) -> String {
    plain_line_ends(markdown.trim_start_matches('\u{feff}').trim_start())
}

pub fn is_opened(clean: &str) -> bool {
    clean.lines().next().is_some_and(is_fence)
}

/// The YAML and the text below it. The YAML starts with the first fence's line end, so that its
/// errors give the file's own line numbers.
pub fn split(clean: &str) -> Option<(&str, &str)> {
    let start = clean.find('\n').filter(|_| is_opened(clean))?;
    let mut end = start;
    for line in clean[start..].split_inclusive('\n') {
        if is_fence(line) {
            return Some((&clean[start..end], &clean[end + line.len()..]));
        }
        end += line.len();
    }
    None
}

/// A parser's complaint about YAML or TOML, with the cause that nobody can see in text that was
/// copied from a web page.
pub fn explained(complaint: String, text: &str) -> String {
    let is_faulty = |line: &str| {
        let value = line.split_once([':', '=']).map_or(line, |(_, value)| value).trim_start();
        line[..line.len() - value.len()].contains('\u{a0}') && !line.trim_start().starts_with('#')
    };
    match text.lines().position(is_faulty) {
        Some(at) => format!("{complaint}; line {} has a no-break space", at + 1),
        None => complaint,
    }
}

fn is_fence(line: &str) -> bool {
    line.trim_end() == "---"
}
