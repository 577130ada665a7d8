//! Reads a picture back from its SVG, as shapes.

use std::collections::BTreeSet;

use roxmltree::{Document, Node};

type Point = (f64, f64);

#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    fn of(element: Node<'_, '_>) -> Area {
        let number = |name| element.attribute(name).map_or(0.0, |text: &str| text.parse().unwrap());
        let (left, top) = (number("x"), number("y"));
        Area { left, top, right: left + number("width"), bottom: top + number("height") }
    }

    pub fn meets(self, other: Area) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    pub fn holds(self, other: Area) -> bool {
        self.left < other.left
            && other.right < self.right
            && self.top < other.top
            && other.bottom < self.bottom
    }

    /// How far inside the border a point is.
    fn depth(self, (x, y): Point) -> f64 {
        (x - self.left).min(self.right - x).min(y - self.top).min(self.bottom - y)
    }
}

#[derive(Debug)]
pub struct Shape {
    /// Empty for a dot, and for a state that has only values.
    pub name: String,
    pub lines: Vec<String>,
    pub area: Area,
    pub is_container: bool,
    pub is_dashed: bool,
    pub is_double: bool,
}

#[derive(Debug)]
pub struct Arrow {
    pub labels: Vec<String>,
    label: Option<Area>,
    /// Along it, from its source to the tip of its head.
    points: Vec<Point>,
}

pub struct Picture {
    page: Area,
    pub shapes: Vec<Shape>,
    pub arrows: Vec<Arrow>,
}

impl Picture {
    pub fn read(svg: &str) -> Picture {
        let document = Document::parse(svg).unwrap();
        let mut picture =
            Picture { page: Area::of(document.root_element()), shapes: Vec::new(), arrows: Vec::new() };
        for group in document.descendants().filter(|it| it.has_tag_name("g")) {
            let all = |tag| group.children().filter(move |it| it.has_tag_name(tag));
            let title: Vec<String> =
                all("title").flat_map(|it| it.text().unwrap().lines()).map(String::from).collect();
            let class = group.attribute("class").unwrap();
            if class == "arrow" {
                let mut paths = all("path").map(|path| points(path.attribute("d").unwrap()));
                let points = [paths.next().unwrap(), paths.next().unwrap()[..1].to_vec()].concat();
                picture.arrows.push(Arrow { labels: title, label: all("rect").next().map(Area::of), points });
                continue;
            }
            let bold = all("text").find(|it| it.has_attribute("font-weight"));
            let frame = all("rect").next().unwrap();
            picture.shapes.push(Shape {
                name: bold
                    .map_or("", |text| title.first().map_or(text.text().unwrap(), String::as_str))
                    .into(),
                lines: all("text").map(|it| it.text().unwrap().into()).collect(),
                area: Area::of(frame),
                is_container: class.contains("container"),
                is_dashed: frame.has_attribute("stroke-dasharray"),
                is_double: all("rect").count() == 2,
            });
        }
        picture
    }

    pub fn shape(&self, name: &str) -> &Shape {
        self.shapes
            .iter()
            .find(|shape| shape.name == name)
            .unwrap_or_else(|| panic!("no box is called {name}"))
    }

    /// The name of the smallest box around another.
    pub fn around(&self, name: &str) -> Option<&str> {
        let inner = self.shape(name).area;
        let outer = self.shapes.iter().filter(|shape| shape.area.holds(inner));
        outer.max_by(|one, other| one.area.top.total_cmp(&other.area.top)).map(|shape| shape.name.as_str())
    }

    /// As `from -label-> to`, by the borders that each arrow really touches. A dot has no name.
    pub fn connections(&self) -> BTreeSet<String> {
        let at = |point: Point| {
            let touched: Vec<_> = self.shapes.iter().filter(|shape| shape.area.depth(point) == 0.0).collect();
            assert!(touched.len() <= 1, "an arrow ends on two borders at {point:?}");
            touched.first().map_or("", |shape| &shape.name)
        };
        let mut connections = BTreeSet::new();
        for Arrow { labels, points, .. } in &self.arrows {
            let (from, to) = (at(points[0]), at(points[points.len() - 1]));
            let labels = if labels.is_empty() { &[String::new()][..] } else { labels };
            connections
                .extend(labels.iter().map(|label| format!("{from} -{label}-> {to}").trim().to_owned()));
        }
        connections
    }

    /// No box or label overlaps another or a border, and no arrow runs through one that is not its own.
    #[track_caller]
    pub fn assert_tidy(&self, context: &str) {
        let labels = self.arrows.iter().filter_map(|arrow| Some((arrow.label?, false, &arrow.labels)));
        let areas: Vec<_> =
            self.shapes.iter().map(|it| (it.area, it.is_container, &it.lines)).chain(labels).collect();
        for (index, &(area, is_container, text)) in areas.iter().enumerate() {
            assert!(self.page.holds(area), "{text:?} leaves the page\n{context}");
            for &(other, _, other_text) in &areas[index + 1..] {
                let is_clear = !area.meets(other) || (is_container && area.holds(other));
                assert!(is_clear, "{text:?} overlaps {other_text:?}\n{context}");
            }
        }
        for arrow in &self.arrows {
            let solid = areas
                .iter()
                .filter(|(_, is_container, text)| !is_container && !std::ptr::eq(*text, &arrow.labels));
            for (area, _, text) in solid {
                let enters = arrow.points.iter().any(|&point| area.depth(point) > 0.0);
                assert!(!enters, "the arrow {:?} runs through {text:?}\n{context}", arrow.labels);
            }
        }
    }
}

/// Points along a path of lines and cubic curves, close enough that no box fits between two.
fn points(path: &str) -> Vec<Point> {
    let commands = path.matches(char::is_alphabetic);
    let mut points: Vec<Point> = Vec::new();
    for (command, numbers) in commands.zip(path.split(char::is_alphabetic).skip(1)) {
        let numbers: Vec<f64> = numbers.split_whitespace().map(|number| number.parse().unwrap()).collect();
        let mut controls: Vec<Point> = points.last().copied().into_iter().collect();
        let (x, y) = controls.first().copied().unwrap_or_default();
        match command {
            "H" => controls.push((numbers[0], y)),
            "V" => controls.push((x, numbers[0])),
            _ => controls.extend(numbers.chunks(2).map(|pair| (pair[0], pair[1]))),
        }
        let end = controls[controls.len() - 1];
        let count = if command == "M" { 1 } else { ((end.0 - x).abs() + (end.1 - y).abs()) as u32 / 10 + 4 };
        for share in (1..=count).map(|step| f64::from(step) / f64::from(count)) {
            let mut between = controls.clone();
            while between.len() > 1 {
                let mix = |pair: &[Point]| {
                    (pair[0].0 + (pair[1].0 - pair[0].0) * share, pair[0].1 + (pair[1].1 - pair[0].1) * share)
                };
                between = between.windows(2).map(mix).collect();
            }
            points.push(between[0]);
        }
    }
    points
}
