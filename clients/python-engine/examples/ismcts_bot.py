"""OpenSpiel's own ISMCTS, seated as a remote bot. Usage: ismcts_bot.py [SIMULATIONS]"""

import sys

from open_spiel.python.algorithms import ismcts, mcts

import backnine
import backnine.openspiel

SIMULATIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 200


def choose(decision: backnine.Decision) -> backnine.Answer:
    state = backnine.openspiel.from_decision(decision)
    evaluator = mcts.RandomRolloutEvaluator()
    bot = ismcts.ISMCTSBot(state.get_game(), evaluator, uct_c=20, max_simulations=SIMULATIONS)
    index: int = state.legal_actions().index(bot.step(state))
    return decision.legal_moves[index]


backnine.run_bot(choose, name="ismcts")
