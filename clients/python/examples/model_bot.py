import backnine


def ask_model(prompt: str) -> str:
    """Put your model here. This stand-in answers with the last move that the prompt lists."""
    return f"I think I will {prompt.rpartition(', ')[2].rpartition(': ')[2].upper()}."


def choose(decision: backnine.Decision) -> backnine.Answer:
    prompt = decision.text
    for _ in range(3):
        reply = ask_model(prompt)
        try:
            return decision.parse(reply), reply
        except ValueError as error:
            prompt += f"\n{error}"
    return decision.legal_moves[0]


backnine.run_bot(choose, name="model", include_text=True, max_matches=2)
