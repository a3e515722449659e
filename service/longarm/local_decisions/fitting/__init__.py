"""From any learner's answers on recent contexts to a rule that an SDK can follow."""
