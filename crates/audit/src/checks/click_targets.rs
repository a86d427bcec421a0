use super::{Category, Check, Outcome, Status, Subject};

pub const CHECK: Check = Check {
    id: "click-targets",
    title: "Click targets are buttons or links",
    category: Category::AgenticActionability,
    weight: 6,
    once_per_site: false,
    why: "A div with a click handler is not in the list of things that an agent can press.",
    grades: &[
        (Status::Pass, "Everything that invites a click is a real control."),
        (Status::Warn, "Up to 25% of click targets are not."),
        (Status::Fail, "More than 25% are not."),
        (Status::Skip, "No browser was used."),
    ],
    remedy: "Use <button> or <a href> for whatever can be clicked.",
    run,
};

fn run(subject: &Subject) -> Outcome {
    subject.on_screen(|screen| {
        let (traps, all) = (screen.click_traps.len(), screen.click_traps.len() + screen.real_targets);
        let message =
            format!("{traps} of {} are neither buttons nor links.", crate::text::count(all, "click target"));
        match traps {
            0 => Outcome::pass("Everything that invites a click is a real control."),
            _ if traps * 4 <= all => Outcome::warn(message),
            _ => Outcome::fail(message),
        }
        .with(&screen.click_traps)
    })
}

#[cfg(test)]
mod tests {
    use super::CHECK;
    use crate::Status::*;
    use crate::fixture::*;

    #[test]
    fn each_outcome() {
        let with = |traps: usize| {
            Site::new()
                .showing(Screen {
                    real_targets: 100 - traps,
                    click_traps: vec!["<div>".into(); traps],
                    ..Screen::default()
                })
                .grade(&CHECK)
        };
        assert_eq!([0, 1, 25, 26].map(with), [Pass, Warn, Warn, Fail]);
        assert_eq!(Site::new().grade(&CHECK), Skip);
    }
}
