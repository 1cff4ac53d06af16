"""Feeds the method."""

from typing import Any

from vbomi_callbacks.base import SearchCallback


class ReplayBufferCallback(SearchCallback):
    """Hands over the new results just before each ask, so a batch that a crash split in two still arrives whole."""

    def on_train_batch_start(self, *_: Any) -> None:
        if self.search.about_to_ask:
            self.study.feed()
