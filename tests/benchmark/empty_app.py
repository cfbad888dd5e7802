"""The baseline: a Textual app that shows how many keys it has had."""

from textual.app import App
from textual.widgets import Static


class Empty(App):
    count = 0

    def compose(self):
        yield Static("painted")

    def on_key(self):
        self.count += 1
        self.query_one(Static).update(f"key-{self.count}-")


if __name__ == "__main__":
    Empty().run()
