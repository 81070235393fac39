"""The smallest bot: any legal move will do."""

import random

import backnine

backnine.run_bot(lambda decision: random.choice(decision.legal_moves), name="coin")
