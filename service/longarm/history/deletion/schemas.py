from longarm.common.values import Answer, Id, Strict


class EraseRequest(Strict):
    subject: Id
    """The id of the subject to erase."""


class Erased(Answer):
    decisions: int
    """How many decisions the subject was erased from."""
