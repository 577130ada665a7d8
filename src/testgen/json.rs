//! A suite as JSON.

use serde_json::{Value, json};

use super::suite::{Experiment, Step, Suite};
use crate::report;
use crate::source::Place;

fn source(place: &Option<Place>) -> Value {
    place.as_ref().map(Place::to_string).into()
}

fn step(step: &Step) -> Value {
    let mut object = report::json::step(&step.shown);
    object["outputs"] = step.shown.outputs.clone().into();
    if !step.arrange.is_empty() {
        object["arrange"] = step.arrange.clone().into();
    }
    if step.is_timer {
        object["timer"] = true.into();
    }
    if step.has_alternatives {
        object["nondeterministic"] = true.into();
    }
    object
}

fn experiment(experiment: &Experiment) -> Value {
    let patterns = experiment.yields.iter().map(|it| {
        let figures = json!({
            "formulas": it.formulas,
            "counterexamples": it.counterexamples,
            "tests": it.tests,
            "cost": it.cost,
            "transitions": it.transitions,
        });
        (it.pattern, figures)
    });
    json!({
        "sets": experiment.sets,
        "rows": experiment.rows,
        "patterns": patterns.collect::<Value>(),
        "undecided": experiment.undecided,
    })
}

impl Suite {
    /// One object, with a line for each step.
    pub fn json(&self) -> String {
        let steps: Vec<_> = self.steps.iter().map(|it| step(it).to_string()).collect();
        let mut text = String::from("{\n  \"tests\": [");
        for (index, test) in self.tests.iter().enumerate() {
            text.extend([
                if index > 0 { "," } else { "" },
                "\n    {\"name\": \"",
                &test.name,
                "\", \"steps\": [",
            ]);
            for (index, &step) in test.steps.iter().enumerate() {
                text.extend([if index > 0 { "," } else { "" }, "\n      ", &steps[step]]);
            }
            text.push_str("\n    ]}");
        }
        // The summary's opening brace gives way to the one above.
        text + "\n  ]," + &format!("{:#}\n", self.summary())[1..]
    }

    fn summary(&self) -> Value {
        let coverage = self.coverage.iter().map(|it| {
            let mut figures = json!({ "covered": it.covered, "reachable": it.reachable, "total": it.total });
            if it.undecided > 0 {
                figures["undecided"] = it.undecided.into();
            }
            (it.what, figures)
        });
        let gaps = self.gaps.iter().map(|gap| {
            json!({ "among": gap.what, "name": gap.name, "source": source(&gap.source), "reason": gap.reason })
        });
        let errors = self.faults.iter().map(|fault| json!({ "kind": "fault", "message": fault.message, "source": source(&fault.source), "certain": fault.is_certain }));
        let mut summary = json!({
            "coverage": coverage.collect::<Value>(),
            "cost": self.cost(),
            "uncovered": gaps.collect::<Value>(),
            "errors": errors.collect::<Value>(),
        });
        if let Some(it) = &self.experiment {
            summary["himost"] = experiment(it);
        }
        summary
    }
}
