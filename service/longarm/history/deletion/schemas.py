from longarm.common.values import Answer, Name, Strict


class EraseRequest(Strict):
    subject: Name


class Erased(Answer):
    decisions: int
