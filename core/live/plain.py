"""Typed records for the hook, where importing `dataclasses` would cost more than the call."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self, dataclass_transform
else:

    def dataclass_transform(**_: object) -> object:
        return lambda cls: cls


_LATEST = 2**36  # in seconds, the year 4147: past any time, count or pid


@dataclass_transform(kw_only_default=True)
class Plain:
    """Fields are class attributes with immutable defaults. `vars()` holds those that were set."""

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)

    @classmethod
    def read(cls, written: "dict[str, Any]") -> "Self":
        """From JSON. Raises if a text, number or flag is not one, or a list is not a list."""
        record, kinds = cls(), cls.__annotations__
        for name, value in written.items():
            if name not in kinds:
                continue
            default = getattr(cls, name)
            if isinstance(default, Plain):
                value = default.read(value)
            elif not _is_like(value, float if kinds[name] is float else type(default)):
                raise ValueError(name)
            setattr(record, name, value)
        return record

    def but(self, **fields: object) -> "Self":
        return type(self)(**{**vars(self), **fields})

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return all(getattr(self, n) == getattr(other, n) for n in {*vars(self), *vars(other)})

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


def _is_like(value: "Any", kind: type) -> bool:
    if kind in (int, float):
        return type(value) in (int, kind) and 0 <= value < _LATEST
    return kind is type(None) or type(value) is (list if kind is tuple else kind)
