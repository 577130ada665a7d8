//! Random CSP_Z specifications, as text.

use std::fmt::Write as _;

use fastrand::Rng;

pub struct Generator {
    rng: Rng,
    /// The integer variables in scope; each is 0, 1 or 2.
    scope: Vec<String>,
    /// Whether the text may have faults.
    faulty: bool,
}

impl Generator {
    pub fn new(seed: u64, faulty: bool) -> Self {
        Generator { rng: Rng::with_seed(seed), scope: Vec::new(), faulty }
    }

    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].to_owned()
    }

    fn value(&mut self) -> String {
        let Some(name) = self.rng.choice(&self.scope).cloned() else { return self.rng.u8(0..3).to_string() };
        match self.rng.u8(..12) {
            0..=1 => self.rng.u8(0..3).to_string(),
            2..=4 => format!("(({name} + 1) % 3)"),
            5 => format!("(({name} - 2) / 2 + 1)"),
            6 if self.faulty => format!("(2 / {name})"),
            7 if self.faulty => format!("({name} + 1)"),
            _ => name,
        }
    }

    fn condition(&mut self) -> String {
        format!("{} {} {}", self.value(), self.pick(&["==", "!=", "<", ">="]), self.value())
    }

    pub fn events(&mut self) -> String {
        let sets =
            ["{a}", "{a, b}", "{| d |}", "{| a, d, e |}", "{| b, c, f |}", "{d.0, e.1}", "{| f.1, d |}"];
        match self.rng.u8(..9) {
            0 => self.pick(&["{}", "Events", "{f.0.1, f.1.2, a}", "diff(Events, {b, d.1})"]),
            _ => self.pick(&sets),
        }
    }

    fn binding(&mut self, inside: impl FnOnce(&mut Self, &str) -> String) -> String {
        let name = format!("x{}", self.scope.len());
        self.scope.push(name.clone());
        let text = inside(self, &name);
        self.scope.pop();
        text
    }

    fn prefix(&mut self, then: &mut dyn FnMut(&mut Self) -> String) -> String {
        let channel = self.pick(&["d", "e"]);
        match self.rng.u8(..9) {
            0..=3 => format!("{} -> {}", self.pick(&["a", "b", "c"]), then(self)),
            4..=5 => format!("{channel}!{} -> {}", self.value(), then(self)),
            6 => self.binding(|this, x| format!("{channel}?{x} -> {}", then(this))),
            7 => self.binding(|this, x| format!("{channel}?{x}:{{1, 2}} -> {}", then(this))),
            _ => self.binding(|this, x| format!("f?{x}!{} -> {}", this.value(), then(this))),
        }
    }

    /// A process that calls only where `recursive` allows, and only after an event.
    fn sequential(&mut self, depth: u32, recursive: bool) -> String {
        let mut then = |this: &mut Self| match this.rng.u8(..8) {
            _ if depth > 0 && this.rng.bool() => this.sequential(depth - 1, recursive),
            0 => "STOP".into(),
            2.. if recursive => format!("P{}({})", this.rng.u8(..3), this.value()),
            _ => "SKIP".into(),
        };
        let inner = |this: &mut Self| this.sequential(depth - 1, recursive);
        let text = match if depth == 0 { 0 } else { self.rng.u8(..17) } {
            0..=3 => self.prefix(&mut then),
            4..=7 => format!("{} [] {}", inner(self), inner(self)),
            8 => format!("{} |~| {}", inner(self), inner(self)),
            9 => format!("{} & {}", self.condition(), inner(self)),
            10 => format!("if {} then {} else {}", self.condition(), inner(self), inner(self)),
            11 => format!("{} ; {}", self.sequential(depth - 1, false), inner(self)),
            12 => format!("{} /\\ {}", self.sequential(depth - 1, false), inner(self)),
            13 => format!("{} [> {}", inner(self), inner(self)),
            14 => format!("SKIP [] {}", inner(self)),
            15 => {
                format!("({} ||| {}) ; {}", self.sequential(0, false), self.sequential(0, false), inner(self))
            }
            _ => self
                .binding(|this, x| format!("{} {x} : {{0..1}} @ {}", this.pick(&["[]", "|~|"]), inner(this))),
        };
        format!("({text})")
    }

    /// Any operator, over the definitions.
    pub fn network(&mut self, depth: u32) -> String {
        let inner = |this: &mut Self| this.network(depth - 1);
        let text = match if depth == 0 { self.rng.u8(..3) } else { self.rng.u8(2..18) } {
            0 => format!("S{}({})", self.rng.u8(..2), self.value()),
            1 => format!("P{}({})", self.rng.u8(..3), self.value()),
            2 if self.rng.u8(..4) == 0 => format!("{}({})", self.pick(&["RUN", "CHAOS"]), self.events()),
            2 => self.sequential(2, true),
            3..=4 => format!("{} ||| {}", inner(self), inner(self)),
            5..=7 => format!("{} [| {} |] {}", inner(self), self.events(), inner(self)),
            8 => format!("{} [ {} || {} ] {}", inner(self), self.events(), self.events(), inner(self)),
            9 => {
                let links = self.pick(&["d <-> e", "a <-> b, e <-> e", "d.0 <-> a", "f.1 <-> d"]);
                format!("{} [ {links} ] {}", inner(self), inner(self))
            }
            10..=11 => format!("{} \\ {}", inner(self), self.events()),
            12..=13 => {
                let pairs = [
                    "a <- b",
                    "a <- b, a <- c",
                    "d <- e, e <- d",
                    "d.y <- d.((y + 1) % 3) | y <- {0..2}",
                    "d.1 <- a",
                    "d <- f.0",
                ];
                format!("{} [[ {} ]]", inner(self), self.pick(&pairs))
            }
            14 => {
                let operator =
                    if self.rng.bool() { "|||".into() } else { format!("[| {} |]", self.events()) };
                self.binding(|this, x| format!("{operator} {x} : {{0..1}} @ {}", this.network(0)))
            }
            15 => self
                .binding(|this, x| format!("|| {x} : {{0..2}} @ [{{a, d.{x}, e.{x}}}] {}", this.network(0))),
            16 => {
                format!("{} {} {}", self.network(0), self.pick(&[";", "[]", "/\\", "|~|"]), self.network(0))
            }
            _ => format!("a -> {}", inner(self)),
        };
        format!("({text})")
    }

    fn spec(&mut self, name: &str) -> String {
        let main = self.pick(&[
            "d?x -> main [] e!y -> main [] t -> main",
            "d?x -> e!y -> main [] a -> t -> main",
            "d!k -> main [] e!y -> SKIP [] a -> main",
            "t -> d?x -> (main |~| e!y -> main)",
        ]);
        let init = self.pick(&["n' = k \\land s' = \\emptyset", "n' \\leq 1 \\land s' = \\{ 0 \\}"]);
        let divided = if self.faulty { "n' = 2 \\div x? \\land s' = s" } else { "n' = x? \\land s' = s" };
        let put = self.pick(&[
            divided,
            "n' = n + x? \\land s' = s",
            "x? \\notin s \\land s' = s \\cup \\{ x? \\} \\land n' = n",
            "n' > x? \\land s' = s",
        ]);
        let get = self.pick(&[
            "y! = n \\land n' = 0 \\land s' = s",
            "y! \\in s \\land s' = s \\setminus \\{ y! \\} \\land n' = n",
        ]);
        let tick = self.pick(&["n' = n + 1 \\land s' = s", "n' = n \\land s' \\subset s"]);
        let schema = |name: &str, declarations: &str, predicate: &str| {
            format!("\\begin{{schema}}{{{name}}} {declarations} \\where {predicate} \\end{{schema}}\n")
        };
        format!(
            "spec {name}(k: V)\nchannel a: []\nchannel d: [x: V]\nchannel e: [y: V]\nlocal_channel t: []\nmain = {main}\n{}{}{}{}{}end_spec\n",
            schema("State", "n : V \\\\ s : \\power V", "\\# s \\leq 2"),
            schema("Init", "State'", &init),
            schema("com\\_d", "\\Delta State \\\\ x? : V", &put),
            schema("com\\_e", "\\Delta State \\\\ y! : V", &get),
            schema("com\\_t", "\\Delta State", &tick),
        )
    }

    /// Channels, and the processes that networks are made of.
    pub fn definitions(&mut self) -> String {
        let mut text = "V == 0 \\upto 2\nchannel b, c\nchannel f : {0..1}.V\n".to_owned();
        text += &self.spec("S0");
        text += &self.spec("S1");
        self.scope.push("n".into());
        for index in 0..3 {
            writeln!(text, "P{index}(n) = {}", self.sequential(2, true)).unwrap();
        }
        self.scope.pop();
        text
    }
}

/// One in four may have faults.
pub fn specification(seed: u64) -> String {
    let mut generator = Generator::new(seed, seed.is_multiple_of(4));
    format!("{}System = {}\n", generator.definitions(), generator.network(2))
}
