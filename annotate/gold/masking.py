"""Masking an item as its post is masked, wherever the item is shown."""

from dataclasses import replace

from ugcmill.core.gold import Item
from ugcmill.core.privacy.mask import Mask


def mask_for(item: Item, mask: Mask) -> Mask:
    """Give the mask for an item, which knows the writers of its thread if it has one."""
    return (
        mask.within(item.group, item.site) if item.block_id and item.group and item.site else mask
    )


def masked(item: Item, mask: Mask | None) -> Item:
    """Mask an item's text, story and parent."""
    if mask is None:
        return item
    mask = mask_for(item, mask)
    text, story, parent = (
        text and mask.text(text, item.site, item.lang, mask.writer_of(block_id))
        for text, block_id in (
            (item.text, item.block_id),
            (item.story, None),
            (item.parent_text, item.parent_id),
        )
    )
    return replace(item, text=text or "", story=story, parent_text=parent)
