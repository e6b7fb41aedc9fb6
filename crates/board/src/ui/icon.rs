//! Icons. One never stands without words: see [`super::State`].

use maud::Render;

macro_rules! icons {
    ($($name:ident = $($shape:expr),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Icon { $($name),* }

        impl Icon {
            fn shape(self) -> &'static str {
                match self { $(Self::$name => concat!($($shape),+)),* }
            }
        }
    };
}

macro_rules! stroke {
    ($path:literal) => {
        concat!("<path d='", $path, "'/>")
    };
}

macro_rules! ring {
    () => {
        "<circle cx='8' cy='8' r='6'/>"
    };
}

icons! {
    DashedRing = "<circle cx='8' cy='8' r='6' stroke-dasharray='1.6 3.1'/>";
    Ring = ring!();
    HalfDisc = ring!(), "<path class='solid' d='M8 4.5a3.5 3.5 0 0 1 0 7z'/>";
    RingWithDot = ring!(), "<circle class='solid' cx='8' cy='8' r='2'/>";
    Pulse = "<circle class='solid pulse' cx='8' cy='8' r='4'/>";
    Check = ring!(), stroke!("m5.5 8.2 1.8 1.8 3.2-3.6");
    Slash = ring!(), stroke!("m4 12 8-8");
    Dash = ring!(), stroke!("M5.5 8h5");
    Cross = ring!(), stroke!("m6 6 4 4m0-4-4 4");
    Clock = ring!(), stroke!("M8 5v3l2 1.5");
    Question = ring!(), stroke!("M6.3 6.5a1.7 1.7 0 1 1 1.7 1.9M8 11v.01");
    Bars = stroke!("M5.5 3.5v9m5-9v9");
    Square = "<rect x='3.5' y='3.5' width='9' height='9' rx='1.5'/>";
    Triangle = stroke!("M8 2.2 14.3 13.3H1.7zM8 6.5v2.7m0 2v.01");
    Money = stroke!("M8 1.5v13M11 4.8C10.5 3.9 9.4 3.5 8 3.5c-4 0-4 3.8 0 4.5s4 4.5 0 4.5c-1.4 0-2.6-.4-3.1-1.4");
    Critical = "<rect x='2.5' y='2.5' width='11' height='11' rx='2.5'/>", stroke!("M8 5v3.5M8 11v.01");
    High = stroke!("M3.5 13v-3M8 13V6.5M12.5 13V3");
    Medium = stroke!("M3.5 13v-3M8 13V6.5M12.5 13v-.01");
    Low = stroke!("M3.5 13v-3M8 13v-.01M12.5 13v-.01");
    Home = stroke!("M2.5 7 8 2.5 13.5 7v6.5h-11zM8 13.5v-3");
    Issues = stroke!("M6 4h7.5M6 8h7.5M6 12h7.5M2.5 4h.01M2.5 8h.01M2.5 12h.01");
    Folder = stroke!("M2 3.5h4L7.5 5H14v8H2z");
    Flag = stroke!("M3.5 14V2.5h9l-2 3 2 3h-9");
    Agent = "<rect x='2.5' y='5' width='11' height='8.5' rx='2'/>", stroke!("M8 5V2.5M6 8.5v1m4-1v1");
    Person = "<circle cx='8' cy='5.2' r='2.7'/>", stroke!("M3 13.5c1-4 9-4 10 0");
    Terminal = stroke!("m3 4 4 4-4 4m6 0h4");
    Lanes = stroke!("M2.5 4h6M6 8h7.5M4 12h6");
    Repeat = stroke!("M3 7.5V7a3 3 0 0 1 3-3h7l-2-2M13 8.5V9a3 3 0 0 1-3 3H3l2 2");
    Sliders = stroke!("M2.5 5h11m-11 6h11M6 3v4m4 2v4");
    Search = "<circle cx='7' cy='7' r='4.5'/>", stroke!("m10.5 10.5 3 3");
    Plus = stroke!("M8 3v10M3 8h10");
    Tick = stroke!("m3.5 8.5 3 3 6-7");
    Close = stroke!("m4 4 8 8m0-8-8 8");
    Down = stroke!("m4.5 6.5 3.5 3.5 3.5-3.5");
    More = stroke!("M3 8h.5M7.75 8h.5M12.5 8h.5");
}

impl Render for Icon {
    fn render_to(&self, page: &mut String) {
        page.extend([
            "<svg class='icon' viewBox='0 0 16 16' aria-hidden='true'>",
            self.shape(),
            "</svg>",
        ]);
    }
}
