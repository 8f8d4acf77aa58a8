"""Settings are declared as fields of a frozen dataclass:

    seed: int = Number("Random seed", "The same seed gives the same results.").field(0)

Processing parameters, the command's options, the reference and settings.json all follow from that.
"""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cache
from typing import ClassVar

from .kinds import Setting


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A subclass's `GROUP` is that of each of its settings that names none."""

    GROUP: ClassVar[str]

    def __post_init__(self) -> None:
        for name, setting in self.declared().items():
            value = getattr(self, name)
            if value is None and not setting.starts_unset:
                value = setting.default
            object.__setattr__(self, name, None if value is None else setting.tidy(value))

    def check(self) -> None:
        """Raise `InputError` for an impossible value, before any file is read."""
        for name, setting in self.declared().items():
            if getattr(self, name) is not None:
                setting.check(getattr(self, name))

    def changed(self) -> list[str]:
        """The names of the settings that are neither unset nor at their default."""
        return [
            name
            for name, setting in self.declared().items()
            if getattr(self, name) not in (None, setting.default)
        ]

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        """The settings by name, starting with those of the base classes in their order."""
        found: dict[str, Setting] = {}
        for base in cls.__bases__:
            found |= base.declared() if issubclass(base, Settings) else {}
        for each in fields(cls):
            if each.name not in found and (setting := each.metadata.get("setting")):
                group = setting.group or cls.GROUP
                found[each.name] = replace(
                    setting, name=each.name, default=each.default, group=group
                )
        return found
