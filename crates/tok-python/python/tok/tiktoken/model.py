"""From the name of one of OpenAI's models to its encoding."""

from .._tok import Ranks
from .core import Encoding
from .registry import get_encoding

MODEL_TO_ENCODING = {name: encoding for name, encoding in Ranks.models() if not name.endswith("*")}
MODEL_TO_ENCODING.update(dict.fromkeys(["gpt2", "gpt-2"], "gpt2"))
MODEL_PREFIX_TO_ENCODING = {name[:-1]: encoding for name, encoding in Ranks.models() if name.endswith("*")}


def encoding_name_for_model(model_name: str) -> str:
    """Raises `KeyError` for a model that isn't known."""
    by_prefix = (name for prefix, name in MODEL_PREFIX_TO_ENCODING.items() if model_name.startswith(prefix))
    if found := MODEL_TO_ENCODING.get(model_name) or next(by_prefix, None):
        return found
    raise KeyError(f"the model {model_name} has no known encoding; name one with get_encoding")


def encoding_for_model(model_name: str) -> Encoding:
    return get_encoding(encoding_name_for_model(model_name))
