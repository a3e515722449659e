"""From outcomes and the probabilities of their arms to what may be claimed. It is pure maths."""
