"""The rules that a function's parameters and a command's have in common.

Each is a dict with `required`, and where they apply a `position` and a `default`.
"""


def shown(parameters, names):
    """A required one stays, since every call gives it, named or not."""
    return {name: facts for name, facts in parameters.items() if facts["required"] or name in names}


def breaks(then, now, where):
    for name, old in then.items():
        if (new := now.get(name)) is None:
            yield f"{where}: {name} is gone"
            continue
        if new["required"] and not old["required"]:
            yield f"{where}: {name} is now required"
        for fact in ("position", "default"):
            if fact in old and old[fact] != new.get(fact, ...):
                yield f"{where}: {name}'s {fact} was {old[fact]!r}, and is {new.get(fact)!r}"
    for name, new in now.items():
        if new["required"] and name not in then:
            yield f"{where}: {name} is new, and required"
