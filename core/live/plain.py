"""Typed records for the hook, where importing `dataclasses` would cost more than the call."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self, dataclass_transform
else:

    def dataclass_transform(**_: object) -> object:
        return lambda cls: cls


@dataclass_transform(kw_only_default=True)
class Plain:
    """Fields are class attributes with immutable defaults. `vars()` holds those that were set."""

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)

    def but(self, **fields: object) -> "Self":
        return type(self)(**{**vars(self), **fields})

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return all(getattr(self, n) == getattr(other, n) for n in {*vars(self), *vars(other)})

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"
