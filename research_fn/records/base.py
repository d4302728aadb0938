from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from research_fn.errors import BadInput, explain


class Record(BaseModel):
    """Immutable data that survives a trip through JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def checked(cls, /, **fields: Any) -> Self:
        """From a caller's input, in which None means "not given". Raises `BadInput`."""
        try:
            return cls(**{name: value for name, value in fields.items() if value is not None})
        except ValidationError as error:
            raise BadInput(explain(error)) from None

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
