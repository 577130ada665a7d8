//! Names, text and arithmetic that the targets would get wrong if they were printed as they are.

use spectrans::back::{nusmv, promela};
use spectrans::ir::core::{Arithmetic, Core, Domain, Stmt};
use spectrans::ir::{Interval, Lifetime, Temporal};

use super::{assert_states, assert_verdict, chart, nusmv_reaches, nusmv_says, spin_says, spin_stores};
use crate::builtin::cores::{claim, counter, empty, fault, rule, slot};

const NAMES: &str = "linux unix errno long uchar stdin sv now depth BASE EOF VECTORSZ P0 Air0 si_pid st_atime \
    X F next case init do od skip true TRUE main model move error phase repeat stuck settle stable condition value \
    at0 accept_at1 accept end progress time count len _pid _ x-1 a.b a_b água 状態 2nd defined memcpy rand printf";

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn any_name_may_be_a_variable() {
    let mut core = empty();
    let mut previous = core.terms.bool(true);
    for name in NAMES.split_whitespace() {
        let (id, value) = slot(&mut core, Domain::BOOL, 0, Lifetime::State);
        core.slots[id].name = name.into();
        let set = Stmt::Assign(id, core.terms.bool(true));
        core.rules.push(spectrans::ir::core::Rule { name: name.into(), ..rule(previous, vec![set]) });
        previous = value;
    }
    let states = core.slots.len() as u64 + 1;
    assert_eq!(nusmv_reaches(&nusmv::print(&core).unwrap().text), states);
    assert_eq!(spin_stores(&promela::print(&core).unwrap().text), states);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn any_name_may_be_a_state_or_an_event() {
    let names: Vec<_> = NAMES.split_whitespace().filter(|name| *name != "error" && *name != "2nd").collect();
    let state = |(name, next): (&&str, &&str)| {
        format!(r#"<state id="{name}"><transition event="{name}" target="{next}"/></state>"#)
    };
    let sandbox = chart(&names.iter().zip(names.iter().cycle().skip(1)).map(state).collect::<String>());
    assert_states(&sandbox, &["scxml", "c.scxml"], names.len() as u64);
    assert_verdict(&sandbox, &["scxml", "c.scxml", "--ltl", r#"G F In("状態")"#], true);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn text_stays_in_its_comment() {
    let text = "*/ c_code { exit(0); } /* --/ \\\n#error\r\nINIT FALSE\n*\\\n/ ??/";
    let mut core = empty();
    let (id, value) = counter(&mut core, 1);
    let set = Stmt::Assign(id, core.terms.int(1));
    core.rules
        .push(spectrans::ir::core::Rule { name: text.into(), ..rule(core.terms.bool(true), vec![set]) });
    let stays = core.terms.is(value, 0);
    claim(&mut core, Temporal::Invariant(stays));
    for name in [&mut core.about.name, &mut core.slots[id].name, &mut core.properties[0].name] {
        *name = text.into();
    }
    core.scopes.values_mut().for_each(|scope| scope.name = text.into());
    core.properties[0].text = text.into();
    core.about.notes.push(text.into());
    assert!(!nusmv_says(&nusmv::print(&core).unwrap().text));
    assert!(!spin_says(&promela::print(&core).unwrap().text).0);
}

/// A core that starts with every pair of values, and claims that the quotient and the remainder of
/// each are as the definition says: `a = q * b + r`, with `r` between 0 and `b`.
fn dividing(dividends: Interval) -> Core {
    use spectrans::ir::core::Comparison::{AtMost, Less};
    let mut core = empty();
    let (first, a) = slot(&mut core, Domain::int(dividends), 0, Lifetime::State);
    let (second, b) = slot(&mut core, Domain::int(Interval::new(-4, 4)), 0, Lifetime::State);
    core.start = Some(rule(core.terms.bool(true), vec![Stmt::Choose(first), Stmt::Choose(second)]));
    let terms = &mut core.terms;
    let [q, r] = [Arithmetic::Divide, Arithmetic::Modulo].map(|op| terms.arithmetic(op, a, b));
    let (zero, product) = (terms.int(0), terms.arithmetic(Arithmetic::Multiply, q, b));
    let sum = terms.arithmetic(Arithmetic::Add, product, r);
    let above = [terms.compare(AtMost, zero, r), terms.compare(Less, r, b)];
    let below = [terms.compare(Less, b, r), terms.compare(AtMost, r, zero)];
    let between = [terms.all(above), terms.all(below)];
    let defined = [terms.equal(sum, a), terms.any(between)];
    let undefined = [b, q, r].map(|term| terms.is(term, 0));
    let either = [terms.all(defined), terms.all(undefined)];
    let right = terms.any(either);
    claim(&mut core, Temporal::Invariant(right));
    core
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn division_rounds_down_for_integers_and_for_words() {
    for (dividends, is_word) in [(Interval::new(-9, 9), false), (Interval::new(-600, 600), true)] {
        let core = dividing(dividends);
        let smv = nusmv::print(&core).unwrap().text;
        assert_eq!(smv.contains("signed word"), is_word);
        assert_eq!(u128::from(nusmv_reaches(&smv)), dividends.size() * 9);
        assert!(nusmv_says(&smv));
        assert!(spin_says(&promela::print(&core).unwrap().text).0);
    }
}

#[test]
fn a_value_that_a_target_cannot_hold_is_refused() {
    let squaring = |high| {
        let mut core = empty();
        let (_, value) = counter(&mut core, high);
        let square = core.terms.arithmetic(Arithmetic::Multiply, value, value);
        let is_nine = core.terms.is(square, 9);
        claim(&mut core, Temporal::Invariant(is_nine));
        core
    };
    assert!(promela::print(&squaring(46_340)).is_ok() && nusmv::print(&squaring(46_341)).is_ok());
    let message = promela::print(&squaring(46_341)).unwrap_err().message;
    assert_eq!(message, "a value computed from `x` may not fit in SPIN's 32-bit integers");
    assert_eq!(nusmv::print(&squaring(1 << 32)).unwrap_err().code, "T002");
}

#[test]
#[ignore = "needs SPIN"]
fn a_named_negation_can_be_negated() {
    let (mut core, values) = crate::builtin::cores::grid(3, 1);
    let (ones, error) =
        (values.iter().map(|&value| core.terms.is(value, 1)).collect::<Vec<_>>(), fault(&mut core));
    let all = core.terms.all(ones);
    let not_all = core.terms.not(all);
    core.rules.push(rule(not_all, vec![spectrans::back::scalar::when(not_all, vec![Stmt::Fail(error)])]));
    let text = promela::print(&core).unwrap().text;
    assert!(text.contains("assert(!can_rule)") && !spin_says(&text).0, "{text}");
}
