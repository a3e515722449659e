from longarm.common.values import Answer, Id, Strict


class EraseRequest(Strict):
    subject: Id


class Erased(Answer):
    decisions: int
