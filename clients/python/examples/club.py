"""Correspondence Skyjo: club.py new USER... | play USER [MOVE] | notify [once] | board"""

import sqlite3
import sys

import backnine
from backnine import v1

client = backnine.Client()
db = sqlite3.connect("club.db")
db.executescript("""
    CREATE TABLE IF NOT EXISTS seats (match, user, token, PRIMARY KEY (match, user));
    CREATE TABLE IF NOT EXISTS results (match, user, won, PRIMARY KEY (match, user));
    CREATE TABLE IF NOT EXISTS feed (id PRIMARY KEY, cursor);
    INSERT OR IGNORE INTO feed VALUES (1, '');
""")


def new(*users: str) -> None:
    players = [backnine.reserved(user, user_id=user) for user in users]
    clock = v1.Clock(decision_ms=24 * 60 * 60 * 1000, finish_turn=True)
    match = client.create_match("skyjo", players, holes=1, clock=clock, timeout_bot="greedy")
    with db:
        for user, token in zip(users, match.tickets.seat_tokens, strict=True):
            db.execute("INSERT INTO seats VALUES (?, ?, ?)", (match.match_id, user, token))


def play(user: str, move: str = "") -> None:
    match = next(client.list_matches(user_id=user, to_move=True), None)
    if match is None:
        sys.exit(f"no match is waiting for {user}")
    query = "SELECT token FROM seats WHERE match = ? AND user = ?"
    seat = client.join(match.match_id, db.execute(query, (match.match_id, user)).fetchone()[0])
    now = seat.view(include_text=True)
    if move:
        made = seat.move(now.decision, move, include_text=True)
        print(*(event.text for event in made.events), made.decision.text, sep="\n")
    else:
        print(now.view.text, now.decision.text, sep="\n")


def notify(once: str = "") -> None:
    (cursor,) = db.execute("SELECT cursor FROM feed").fetchone()
    for page in client.changes(cursor, follow=not once):
        with db:  # The results and the cursor are saved together, or not at all.
            for match in page.matches:
                for seat in match.to_move:
                    print(f"{match.players[seat].user_id}: your move", flush=True)
                for seat, rank in enumerate(match.ranks):
                    row = (match.match_id, match.players[seat].user_id, rank == 1)
                    db.execute("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", row)
            db.execute("UPDATE feed SET cursor = ?", (page.cursor,))


def board() -> None:
    query = "SELECT user, sum(won), count(*) FROM results GROUP BY user ORDER BY 2 DESC, 1"
    for user, won, played in db.execute(query):
        print(f"{user} won {won} of {played}")


try:
    match sys.argv[1:]:
        case ["new", *users]:
            new(*users)
        case ["play", user, *words]:
            play(user, " ".join(words))
        case ["notify", *once]:
            notify(*once)
        case ["board"]:
            board()
        case _:
            sys.exit(__doc__)
except backnine.errors.BacknineError as error:
    sys.exit(str(error))
