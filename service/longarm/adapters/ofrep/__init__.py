"""OpenFeature's remote evaluation protocol. A flag is an experiment, a variant an arm."""

from longarm.adapters.ofrep.routes import router

__all__ = ["router"]
