"""The comment and review widgets whose posts only a script loads."""

from ugcmill.crawler.extract.dom_index import DomIndex

_IDS = {
    "disqus_thread": "Disqus comments",
    "coral_thread": "Coral comments",
    "commento": "Commento comments",
    "isso-thread": "Isso comments",
    "remark42": "Remark42 comments",
    "BVRRContainer": "Bazaarvoice reviews",
    "pr-reviewdisplay": "PowerReviews reviews",
    "judgeme_product_reviews": "Judge.me reviews",
    "stamped-main-widget": "Stamped reviews",
    "looxReviews": "Loox reviews",
    "shopify-product-reviews": "Shopify reviews",
    "ReviewsWidget": "REVIEWS.io reviews",
    "feefo-product-review-widgetId": "Feefo reviews",
    "tt-reviews-list": "TurnTo reviews",
    "klaviyo-reviews-all": "Klaviyo reviews",
}
_CLASSES = {
    "fb-comments": "Facebook comments",
    "yotpo-main-widget": "Yotpo reviews",
    "jdgm-review-widget": "Judge.me reviews",
    "okeReviews-widget-holder": "Okendo reviews",
    "junip-product-review": "Junip reviews",
}
_MARKUP = {
    'src="https://giscus.app/': "giscus comments",
    'src="https://utteranc.es/': "utterances comments",
    "<hyvor-talk-comments": "Hyvor Talk comments",
    "data-spotim-module": "OpenWeb comments",
}
# The source is searched for these only if an element has the attribute.
_ATTRIBUTES = {
    'data-bv-show="reviews"': "Bazaarvoice reviews",
    "data-yotpo-product-id": "Yotpo reviews",
    "data-oke-widget": "Okendo reviews",
}


def find_widget(index: DomIndex, html: str) -> str | None:
    """Name the widget whose holder is on a page."""
    found = (
        *(widget for id_, widget in _IDS.items() if id_ in index.ids),
        *(widget for name, widget in _CLASSES.items() if name in index.names),
        *(widget for mark, widget in _MARKUP.items() if mark in html),
        *(
            widget
            for mark, widget in _ATTRIBUTES.items()
            if mark.partition("=")[0] in index.attributes and mark in html
        ),
    )
    return found[0] if found else None
