"""Which answers say that something is wrong with the patient."""

from radsift.core.labels import healthy_class, label_key
from radsift.core.task import Opposite, Target


def denial_of_health(target: Target) -> int | None:
    """For a target such as `no_finding`, the code of the class that says that there is some finding."""
    keys = [label_key(label) for label in target.classes]
    if isinstance(target.derivation, Opposite):
        return keys.index("absent")
    names_health = healthy_class(Target("", (target.name.replace("_", " "),))) == 0
    return keys.index("0") if names_health and set(keys) == {"0", "1"} else None


def clear_classes(target: Target) -> list[int]:
    """The codes of the classes that report nothing wrong now."""
    if (denial := denial_of_health(target)) is not None:
        return [code for code in range(len(target.classes)) if code != denial]
    if target.is_status:
        return [code for code, status in enumerate(target.classes) if status not in ("present", "uncertain")]
    return [] if (healthy := healthy_class(target)) is None else [healthy]
