"""The footer: the keys that work for the focused widget, and for a moment a notification in their place."""

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget

from googol_tui.console import theme

_GAP = 2
_FIRST_KEYS = ("enter", "tab")


class Footer(Widget):
    """Unlike Textual's Footer, it shows only whole entries, and makes no widgets when the focus moves."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._spans: list[tuple[range, str]] = []
        self._notice: Content | None = None
        self._timer: Timer | None = None

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def announce(self, notice: Content, severity: str, seconds: float) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(seconds, self._show_keys)
        self._notice, self._spans = notice, []
        self.set_classes(f"-notice -{severity}").refresh(layout=True)

    def _show_keys(self) -> None:
        self._notice = None
        self.set_classes("").refresh(layout=True)

    def render(self) -> Content:
        return self._notice or self._keys()

    def _keys(self) -> Content:
        local: dict[str, Binding] = {}
        everywhere: dict[str, Binding] = {}
        for node, binding, enabled, _ in self.screen.active_bindings.values():
            if enabled and node is not self.app and (binding.show or binding.tooltip):
                local.setdefault(binding.description, binding)
            elif enabled and binding.show:
                everywhere.setdefault(binding.description, binding)
        self._spans = []
        width = self.size.width
        last = [binding for _, binding in sorted(everywhere.items())]
        room = max(width + _GAP - sum(self._entry(binding).cell_length + _GAP for binding in last), 0)
        # Each widget lists its most used keys first. Those with `show=False` appear only if there is room.
        first = sorted(local.values(), key=lambda binding: (not binding.show, binding.key not in _FIRST_KEYS))
        return self._entries(first, 0, room).truncate(room, pad=True) + self._entries(last, room, width + _GAP)

    def _entries(self, bindings: list[Binding], start: int, stop: int) -> Content:
        entries = []
        for binding in bindings:
            entry = self._entry(binding)
            if start + entry.cell_length + _GAP > stop:
                break
            entries.append(entry)
            self._spans.append((range(start, start + entry.cell_length), binding.key))
            start += entry.cell_length + _GAP
        return Content(" " * _GAP).join(entries)

    def _entry(self, binding: Binding) -> Content:
        return Content.assemble((self.app.get_key_display(binding), theme.KEY), f" {binding.description}")

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if self._notice:
            self._show_keys()
        for span, key in self._spans:
            if at and at.x in span:
                self.app.simulate_key(key)
