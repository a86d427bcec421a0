use super::{Category, Check, Outcome, Status, Subject};

pub const CHECK: Check = Check {
    id: "accessible-names",
    title: "Controls have names",
    category: Category::AgenticActionability,
    weight: 10,
    once_per_site: false,
    why: "An agent in a browser picks links, buttons and fields by their names in the accessibility \
          tree.",
    grades: &[
        (Status::Pass, "All of them have a name."),
        (Status::Warn, "Up to 10% have none."),
        (Status::Fail, "More than 10% have none."),
        (Status::Skip, "No browser was used."),
    ],
    remedy: "Give each field a label, and each icon button or link an aria-label.",
    run,
};

fn run(subject: &Subject) -> Outcome {
    subject.on_screen(|screen| {
        let message = format!(
            "{} of {} have no name.",
            screen.unnamed.len(),
            crate::text::count(screen.controls, "control")
        );
        match screen.unnamed.len() {
            0 => Outcome::pass("Every link, button and field has a name."),
            count if count * 10 <= screen.controls => Outcome::warn(message),
            _ => Outcome::fail(message),
        }
        .with(&screen.unnamed)
    })
}

#[cfg(test)]
mod tests {
    use super::CHECK;
    use crate::Status::*;
    use crate::fixture::*;

    #[test]
    fn each_outcome() {
        let with = |unnamed| {
            Site::new()
                .showing(Screen { controls: 100, unnamed: vec!["<a>".into(); unnamed], ..Screen::default() })
                .grade(&CHECK)
        };
        assert_eq!([0, 1, 10, 11].map(with), [Pass, Warn, Warn, Fail]);
        assert_eq!(Site::new().grade(&CHECK), Skip);
    }
}
