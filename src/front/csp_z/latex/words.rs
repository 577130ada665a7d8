//! What each LaTeX command and symbol is to the parser, in the styles of fuzz, zed-csp, CZT, Z/EVES and oz.

use std::rc::Rc;

use super::ast::{Binder, Calculus, Connective};
use super::tex::Macro;

/// How a word combines with its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Name,
    Number,
    /// An infix function, with its priority from 1 to 6.
    Infix(u8),
    Prefix,
    Postfix,
    Relation,
    PrefixRelation,
    /// An infix generic, such as an arrow.
    Generic,
    Cross,
    Not,
    Logic(Connective),
    Calculus(Calculus),
    Pre,
    Theta,
    /// `.name`
    Select,
    /// A decoration that follows a bracket.
    Stroke,
    /// `\_` in an operator's name.
    Hole,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub text: Rc<str>,
    pub class: Class,
}

#[rustfmt::skip]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    Word(Word),
    /// A quantifier, `\lambda` or `\LET`.
    Binder(Binder),
    Mu, If, Then, Else,
    OpenRound, CloseRound, OpenSquare, CloseSquare, OpenSet, CloseSet, OpenSeq, CloseSeq, OpenBag, CloseBag,
    OpenImage, CloseImage, OpenData, CloseData, OpenBinding, CloseBinding, OpenPower, ClosePower,
    Comma, Colon, Bar, Spot, Define, Free, Turnstile,
    /// A line break or a semicolon.
    Separator,
    /// Stands before the tokens of an axiomatic box.
    Axioms,
}

impl Token {
    pub fn word(text: &str, class: Class) -> Token {
        Token::Word(Word { text: text.into(), class })
    }

    pub fn class(&self) -> Option<Class> {
        if let Token::Word(word) = self { Some(word.class) } else { None }
    }

    pub fn opens(&self) -> bool {
        use Token::*;
        matches!(
            self,
            OpenRound
                | OpenSquare
                | OpenSet
                | OpenSeq
                | OpenBag
                | OpenImage
                | OpenData
                | OpenBinding
                | OpenPower
        )
    }

    pub fn closes(&self) -> bool {
        use Token::*;
        matches!(self, CloseRound | CloseSquare | CloseSet | CloseSeq | CloseBag | CloseImage | CloseData)
            || matches!(self, CloseBinding | ClosePower)
    }

    pub fn ends_operand(&self) -> bool {
        use Class::*;
        self.closes() || matches!(self.class(), Some(Name | Number | Postfix | Select | Stroke | Hole))
    }

    pub fn starts_operand(&self) -> bool {
        use Class::*;
        (self.opens() && !matches!(self, Token::OpenImage | Token::OpenData | Token::OpenPower))
            || matches!(self, Token::Binder(_) | Token::Mu | Token::If | Token::Turnstile)
            || matches!(
                self.class(),
                Some(Name | Number | Prefix | PrefixRelation | Not | Pre | Theta | Hole)
            )
    }
}

/// Each entry is a word's own spelling, and then its other ones.
#[rustfmt::skip]
const SPELLINGS: &[&str] = &[
    r"\land \wedge ∧", r"\lor \vee ∨", r"\lnot \neg ¬", r"\implies \imp \Rightarrow \Longrightarrow ⇒",
    r"\iff \Leftrightarrow \Longleftrightarrow ⇔", r"\forall \all ∀", r"\exists \exi ∃",
    r"\exists_1 \exione", r"@ \spot \bullet \dot • ⦁", r"| \mid \cbar \bbar \where \ST",
    r"== \defs \sdef ≙ \triangleq", r"::= \ddef", r"\neq \ne != ≠ \not=", r"\leq \le \leqslant <= ≤",
    r"\geq \ge \geqslant >= ≥", r"\in \mem ∈", r"\notin \nem \nmem ∉ \not\in", r"\subseteq \subs ⊆",
    r"\subset \psubs ⊂", r"\supseteq \sups ⊇", r"\supset \psups ⊃", r"\cup \union \uni ∪",
    r"\cap \int \inter ∩", r"\setminus \backslash ∖", r"\bigcup \dunion \duni ⋃",
    r"\bigcap \dint \dinter ⋂", r"\emptyset \empty \varnothing ∅", r"\nat ℕ", r"\nat_1 \natone",
    r"\num \integer \arithmos ℤ", r"\bool \boolean 𝔹", r"\power \pset ℙ", r"\power_1 \psetone", r"\finset \fset 𝔽",
    r"\finset_1 \fsetone", r"\seq_1 \seqone", r"\cross \times \prod ×", r"\mapsto \map ↦", r"\upto .. ‥",
    r"\rel \leftrightarrow ↔", r"\fun \tfun \rightarrow \to →", r"\pfun ⇸", r"\inj \tinj ↣", r"\pinj ⤔",
    r"\surj \tsur ↠", r"\psurj \psur ⤀", r"\bij ⤖", r"\ffun ⇻", r"\finj ⤕", r"\dres ◁ \lhd \triangleleft",
    r"\rres ▷ \rhd \triangleright", r"\ndres \dsub ⩤", r"\nrres \rsub ⩥", r"\oplus \fovr ⊕",
    r"\comp \fcmp ⨾", r"\circ \cmp ∘", r"\inv ∼", r"\plus \tcl", r"\star \rtcl", r"\cat \frown ⁀",
    r"\filter \sres ↾", r"\extract \ires ↿", r"\uplus \buni ⊎", r"\bcount \sharp ♯", r"\# #", r"\div ÷",
    r"\mod \bmod", r"- \negate −", r"* \cdot", r"\hide \zhide", r"\semi \zcmp ⨟", r"\pipe \zpipe",
    r"\project \zproject", r"\theta θ", r"\lambda λ", r"\mu μ", r"\Delta Δ", r"\Xi Ξ", r"\vdash \shows ⊢",
    r"\langle \lseq ⟨", r"\rangle \rseq ⟩", r"\lbag ⟦", r"\rbag ⟧", r"\limg ⦇", r"\rimg ⦈",
    r"\ldata \lang ⟪", r"\rdata \rang ⟫", r"\lblot \lbind ⦉", r"\rblot \rbind ⦊", r"\{ \lbrace",
    r"\} \rbrace", r"true \true", r"false \false", r"\IF \zif", r"\THEN \zthen", r"\ELSE \zelse",
    r"\LET \zlet", r"head \head", r"tail \tail", r"last \last", r"front \front", r"rev \rev", r"min \min",
    r"max \max", r"first \first", r"second \second", r"squash \squash", r"items \items", r"count \count",
    r"succ \succ", r"; \\ \also \Also \ALSO \nl \newline \zbreak \znewpage",
];

/// The words of the toolkit, and those that a document declares.
#[derive(Debug)]
pub struct Words {
    spellings: foldhash::HashMap<&'static str, &'static str>,
    declared: foldhash::HashMap<String, Class>,
    macros: foldhash::HashMap<String, Rc<Macro>>,
}

impl Default for Words {
    fn default() -> Self {
        let others = SPELLINGS.iter().filter_map(|line| line.split_once(' '));
        let spellings = others.flat_map(|(own, others)| others.split(' ').map(move |other| (other, own)));
        Words { spellings: spellings.collect(), declared: Default::default(), macros: Default::default() }
    }
}

impl Words {
    pub fn declare(&mut self, word: &str, class: Class) {
        self.declared.insert(word.replace("\\_", "_"), class);
    }

    /// A document with no package for Z says how the toolkit's words look, which leaves their meaning alone.
    pub fn define(&mut self, word: &str, definition: Macro) {
        let is_spelled = self.spellings.iter().any(|(other, own)| [other, own].contains(&&word));
        if !is_spelled && self.token(word).class() == Some(Class::Name) {
            self.macros.insert(word.to_owned(), definition.into());
        }
    }

    /// The macro that a word stands for, unless the document has made an operator or a name of it.
    pub fn macro_for(&self, word: &str) -> Option<Rc<Macro>> {
        self.macros.get(word).filter(|_| !self.declared.contains_key(word)).cloned()
    }

    fn spelling<'a>(&self, word: &'a str) -> &'a str {
        if self.declared.contains_key(word) {
            word
        } else {
            self.spellings.get(word).copied().unwrap_or(word)
        }
    }

    pub fn token(&self, word: &str) -> Token {
        let word = self.spelling(word);
        if let Some(&class) = self.declared.get(word) {
            return Token::word(word, class);
        }
        punctuation(word).unwrap_or_else(|| Token::word(word, class(word)))
    }
}

#[rustfmt::skip]
fn punctuation(word: &str) -> Option<Token> {
    use Token::*;
    Some(match word {
        "(" => OpenRound, ")" => CloseRound, "[" => OpenSquare, "]" => CloseSquare,
        r"\{" => OpenSet, r"\}" => CloseSet, r"\langle" => OpenSeq, r"\rangle" => CloseSeq,
        r"\lbag" => OpenBag, r"\rbag" => CloseBag, r"\limg" => OpenImage, r"\rimg" => CloseImage,
        r"\ldata" => OpenData, r"\rdata" => CloseData, r"\lblot" => OpenBinding, r"\rblot" => CloseBinding,
        r"\bsup" => OpenPower, r"\esup" => ClosePower,
        "," => Comma, ":" => Colon, "|" => Bar, "@" => Spot, ";" => Separator, "==" => Define, "::=" => Free,
        r"\vdash" | r"\vdash?" => Turnstile, r"\IF" => If, r"\THEN" => Then, r"\ELSE" => Else, r"\mu" => Mu,
        r"\forall" => Binder(self::Binder::Forall), r"\exists" => Binder(self::Binder::Exists),
        r"\exists_1" => Binder(self::Binder::Unique), r"\lambda" => Binder(self::Binder::Lambda),
        r"\LET" => Binder(self::Binder::Let),
        _ => return None,
    })
}

fn class(word: &str) -> Class {
    match word {
        r"\mapsto" => Class::Infix(1),
        r"\upto" => Class::Infix(2),
        "+" | "-" | r"\cup" | r"\setminus" | r"\cat" | r"\uplus" | r"\uminus" | r"\symdiff" => {
            Class::Infix(3)
        }
        "*" | "/" | r"\div" | r"\mod" | r"\cap" | r"\filter" | r"\extract" | r"\comp" | r"\circ"
        | r"\otimes" => Class::Infix(4),
        r"\oplus" | r"\bcount" => Class::Infix(5),
        r"\dres" | r"\rres" | r"\ndres" | r"\nrres" => Class::Infix(6),
        r"\inv" | r"\plus" | r"\star" => Class::Postfix,
        r"\power" | r"\power_1" | r"\finset" | r"\finset_1" | r"\seq" | r"\seq_1" | r"\iseq" | r"\bag"
        | r"\id" => Class::Prefix,
        r"\#" | r"\dom" | r"\ran" | r"\bigcup" | r"\bigcap" | r"\dcat" => Class::Prefix,
        "=" | ":=" | "<" | ">" | r"\neq" | r"\leq" | r"\geq" | r"\in" | r"\notin" => Class::Relation,
        r"\subseteq" | r"\subset" | r"\supseteq" | r"\supset" | r"\partition" | r"\inbag" | r"\subbageq" => {
            Class::Relation
        }
        r"\prefix" | r"\suffix" | r"\inseq" | r"\infix" => Class::Relation,
        r"\disjoint" => Class::PrefixRelation,
        r"\rel" | r"\fun" | r"\pfun" | r"\inj" | r"\pinj" | r"\surj" | r"\psurj" | r"\bij" | r"\ffun"
        | r"\finj" => Class::Generic,
        r"\cross" => Class::Cross,
        r"\lnot" => Class::Not,
        r"\land" => Class::Logic(Connective::And),
        r"\lor" => Class::Logic(Connective::Or),
        r"\implies" => Class::Logic(Connective::Implies),
        r"\iff" => Class::Logic(Connective::Iff),
        r"\hide" => Class::Calculus(Calculus::Hide),
        r"\project" => Class::Calculus(Calculus::Project),
        r"\semi" => Class::Calculus(Calculus::Compose),
        r"\pipe" => Class::Calculus(Calculus::Pipe),
        r"\pre" => Class::Pre,
        r"\theta" => Class::Theta,
        r"\_" | r"\varg" => Class::Hole,
        _ => Class::Name,
    }
}
