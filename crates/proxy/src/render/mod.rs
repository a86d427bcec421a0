//! Render: fetch a page with the client's own credentials, convert it, and answer with the result.

mod document;
mod headers;
mod obtain;
mod respond;
mod twin;
mod twin_path;

use http::{StatusCode, header};

pub use self::document::Rendered;
use self::headers::Place;
use self::obtain::{Obtained, Order};
use self::respond::{Answer, whole_if_unstreamed};
pub use self::twin::twin;
pub use self::twin_path::TwinMemory;
use crate::negotiate::{Form, Wish, accept_with_html};
use crate::reply::{Failure, Inquiry, Reply, Result};

/// Answers a request for another form of the page at its own URL.
pub async fn negotiated(reply: &mut Reply<'_>, inquiry: &Inquiry<'_>, wish: Wish) -> Result {
    let order = order_for(inquiry, wish)?;
    let obtained = reply.unless_client_leaves(obtain::obtain(inquiry, &order)).await?;
    answer_negotiated(reply, inquiry, wish, &order, obtained).await
}

fn order_for(inquiry: &Inquiry, wish: Wish) -> Result<Order> {
    let mut request = inquiry.unconditional(&inquiry.target)?;
    if let Some(accept) = accept_with_html(&inquiry.request.headers, wish) {
        request.headers.insert(header::ACCEPT, accept);
    }
    Ok(Order::new(inquiry, request, wish.form == Form::Json))
}

async fn answer_negotiated(
    reply: &mut Reply<'_>,
    inquiry: &Inquiry<'_>,
    wish: Wish,
    order: &Order,
    obtained: Obtained,
) -> Result {
    let place = Place::OwnUrl { by_user_agent: wish.by_user_agent };
    let answer = Answer { inquiry, page: &inquiry.target, form: wish.form, place };
    match obtained {
        Obtained::Whole(rendered) => answer.whole(reply, &rendered).await,
        Obtained::Streaming(conversion) => answer.stream(reply, order, *conversion).await,
        Obtained::Other(response)
            if response.is_missing() && response.is_html() && wish.form != Form::Json =>
        {
            let head = document::Head::of(&response);
            response.discard().await;
            answer.notice(reply, head.status, &head, None).await
        }
        // The range or condition that we left out applies after all, and the origin should judge it.
        Obtained::Other(response) if response.status == StatusCode::OK && inquiry.is_conditional() => {
            Err(Failure::Relay)
        }
        Obtained::Other(response) | Obtained::Unconverted(response, _) => {
            let response = reply.unless_client_leaves(whole_if_unstreamed(inquiry, response)).await?;
            reply.pass(inquiry, response).await
        }
    }
}
