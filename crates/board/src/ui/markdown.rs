//! Markdown that a person or an agent wrote. HTML in it is shown as the text that it is.

use std::{collections::HashSet, sync::LazyLock};

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::view::Scene;

/// The deepest that lists and quotes are nested. Text below that is shown without more nesting.
const DEPTH_MAX: usize = 32;

static CLEANER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut cleaner = ammonia::Builder::default();
    cleaner.url_schemes(HashSet::from(["http", "https", "mailto"]));
    cleaner
});

impl Scene {
    pub fn markdown(&self, text: &str) -> Markup {
        html! { .prose { (PreEscaped(render(text))) } }
    }
}

fn render(text: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut depth = 0;
    let shallow = |event: &Event<'_>| match event {
        Event::Start(_) => {
            depth += 1;
            depth <= DEPTH_MAX
        }
        Event::End(_) => {
            depth -= 1;
            depth < DEPTH_MAX
        }
        _ => true,
    };
    let mut markup = String::new();
    let events = Parser::new_ext(text, options).filter(shallow).map(inert);
    pulldown_cmark::html::push_html(&mut markup, events);
    CLEANER.clean(&markup).to_string()
}

fn inert(event: Event<'_>) -> Event<'_> {
    match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        // Loading an image would tell its host who is reading, so it becomes a link.
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            Event::Start(Tag::Link { link_type, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        // The page's own headings stay above those of any text in it.
        Event::Start(Tag::Heading { .. }) => Event::Html("<p><strong>".into()),
        Event::End(TagEnd::Heading(_)) => Event::Html("</strong></p>".into()),
        Event::SoftBreak => Event::HardBreak,
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn html_is_shown_as_text_and_only_web_links_lead_anywhere() {
        assert_eq!(render("a <b>c</b>"), "<p>a &lt;b&gt;c&lt;/b&gt;</p>\n");
        assert!(!render("[a](javascript:alert(1))").contains("href"));
        assert!(render("![a](https://example.test/a.png)").starts_with("<p><a href="));
        assert!(render(&">".repeat(10_000)).matches("<blockquote>").count() <= DEPTH_MAX);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_makes_an_element_that_loads_or_runs_anything(
            text in r#"(<script>|<img src=x |onerror=|<svg |</|>|"|\[a\]\(|!\[a\]\(|javascript:|\)|`|\n|\n\n| )*"#,
        ) {
            let markup = render(&text);
            for forbidden in ["<script", "<img", "<svg", "href=\"javascript"] {
                prop_assert!(!markup.contains(forbidden), "{markup}");
            }
        }
    }
}
